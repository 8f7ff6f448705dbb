"""Ranks stories, and writes the digest's pages and feeds."""
