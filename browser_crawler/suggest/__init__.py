"""Writes and repairs source files, for `bc add` and `bc repair`."""
