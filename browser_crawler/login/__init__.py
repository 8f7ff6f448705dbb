"""Making, verifying and removing a source's saved login."""
