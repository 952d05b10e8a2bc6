"""Readers that turn Python source, ONNX models and SymPy formulas into graphs."""
