"""Following a function with expressions in place of values, to learn what numbers it gives."""
