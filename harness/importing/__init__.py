"""ONNX models as dense networks. This needs the `onnx` extra, and runs no model."""
