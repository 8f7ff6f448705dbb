"""Sends messages to the push services, with one module for each kind."""
