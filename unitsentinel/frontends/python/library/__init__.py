"""The unit rules of the standard library, numpy, scipy, torch, jax.numpy and pandas."""
