"""The values that the other packages exchange: items, jobs, replies and results."""
