"""What a caller needs to know about a function, without following its body again."""
