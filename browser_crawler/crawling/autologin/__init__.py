"""Logs a source in by the steps under its [login], and protects the account while it does."""
