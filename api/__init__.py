"""The HTTP and websocket service. Private: programs use `citeloop.Client`."""
