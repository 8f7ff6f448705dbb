"""Runs a source's steps on a Playwright page."""
