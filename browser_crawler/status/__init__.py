"""Reports how each source is doing, with the evidence of its failures."""
