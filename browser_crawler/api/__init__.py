"""The use cases that the commands, the scheduler, the workers and users' programs share.

What users may rely on is exported from `browser_crawler` itself. This file imports nothing, so that a command loads
only the part that it calls.
"""
