"""Finds lists and their selectors in HTML and JSON. Nothing here loads a page or writes a file."""
