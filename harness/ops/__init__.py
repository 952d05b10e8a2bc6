"""The operators of the integer graph, one to a file. `table.py` lists them."""
