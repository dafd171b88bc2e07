"""Everything kept in Redis: jobs, their traces and leases, and threads.

`store` is the side that accepts and reads jobs, `task` the side that runs them. Each change is one
call of the script in `lua/`, so no crash can leave half of one behind.
"""
