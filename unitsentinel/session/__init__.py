"""Loading sources, and keeping what has been read while files are checked."""
