"""Computation graphs: the model, its operations, and its documents."""
