"""ONNX models as drafts. Every module but this one and `near_names` needs the `onnx` extra."""

SUFFIX = ".onnx"
