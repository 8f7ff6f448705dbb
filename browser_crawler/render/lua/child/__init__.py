"""The code that runs in a script's process. It imports nothing of the server but `values` and `wire`."""
