"""A reader for each ONNX operator. One accepts a node only if it knows just what it computes."""
