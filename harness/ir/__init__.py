"""A model as a small graph of integer tensors."""
