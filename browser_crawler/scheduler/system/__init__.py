"""Registering the tick with the operating system: one module for each scheduler."""
