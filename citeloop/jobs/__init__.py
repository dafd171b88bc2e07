"""Everything kept in Redis: jobs, their traces and leases, and threads.

`kinds` lists the kinds of job. `store` is the side that accepts and reads them, and `task` the side
that runs them. Each change is one call of the script in `lua/`, so no crash can leave half of one.
"""
