"""Training a dense network, on kernels that are plain or packed and give the same bits."""
