"""What operators, subscripts, attributes and annotations do to abstract values."""
