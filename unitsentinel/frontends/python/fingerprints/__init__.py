"""Digests of the source that a function depends on, which only an edit of that source changes."""
