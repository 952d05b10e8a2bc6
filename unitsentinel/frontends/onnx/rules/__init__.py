"""What each operator does to units and columns. `table` lists them all."""
