"""Renders the pages that people read."""
