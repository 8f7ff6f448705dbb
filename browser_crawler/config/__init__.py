"""Settings, and the workspace that holds them."""
