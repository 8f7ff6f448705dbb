"""Scheduled runs: what is due, the tick, the daemon, the workers, the log and housekeeping."""
