"""Build a program with its checks, and start the worker process that runs it."""
