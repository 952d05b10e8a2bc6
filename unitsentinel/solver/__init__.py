"""From a graph to its units, its conflict, or what is left to annotate."""
