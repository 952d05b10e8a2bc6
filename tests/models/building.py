"""Small models from ONNX's text format."""

import onnx

import unitsentinel as us


def model(text, opset=21, functions=""):
    head = f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3, "own": 1]>'
    return onnx.parser.parse_model(f"{head}\nnet {text}\n{functions}")


def verdict(text, x, y=None, constants=None, **options):
    units = {"inputs": {"x": x}, "constants": constants, "outputs": {"y": y}}
    return us.verify(us.from_onnx(model(text, **options), units))


def table(body, constants="", width=3):
    """From the columns `x` to `y`."""
    return f"(float[n, {width}] x) => (float[] y) {constants and f'<{constants}>'} {{ {body} }}"
