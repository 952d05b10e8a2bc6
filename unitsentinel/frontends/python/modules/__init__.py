"""Source files, their imports, and what a name means before any code runs."""
