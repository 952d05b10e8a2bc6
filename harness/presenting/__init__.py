"""A run's findings as sentences, and as a page."""
