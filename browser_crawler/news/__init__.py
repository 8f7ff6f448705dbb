"""The kind of source whose items go into the digest."""
