"""ONNX models as integer graphs. This needs the `onnx` extra, and runs no model."""
