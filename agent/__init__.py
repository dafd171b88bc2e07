"""The agent: a question and a checkpoint in, events out. Private: see `citeloop.Agent`."""
