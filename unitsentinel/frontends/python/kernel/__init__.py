"""A running program: the cells that a kernel has run, and the objects that it holds."""
