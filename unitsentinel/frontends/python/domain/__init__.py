"""The abstract values of Python expressions, and the heap that holds them."""
