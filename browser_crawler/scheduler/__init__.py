"""Running with nobody there: what is due, the tick, the daemon, the log and housekeeping."""
