"""Tables of samples: the one reader, their columns and units, and the checks on them."""
