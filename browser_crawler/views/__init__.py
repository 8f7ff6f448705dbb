"""Templates and translations, for everything that people read."""
