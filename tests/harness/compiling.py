"""Exports that strain the generated C, and how to build them."""

import ctypes
import subprocess
import warnings

import numpy as np

import harness
from tests.harness import air, networks, shipped, small
from tests.harness.air import AIR, saved

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
# Trapping needs no run-time library, which clang may lack.
UBSAN = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
EXTREMES = (
    "1e90,-1e90,0\n-1e9,1e-300,7e7\n3.00000000000000000000001e8,-0.1234567890123456789012,1\n"
)


class Decimal(ctypes.Structure):
    _fields_ = [("digits", ctypes.c_int64), ("exponent", ctypes.c_int32)]


def saturating(folder):
    """Weights at the ends of Q16.16, so that sums pass 64 bits and then cancel, or do not."""
    top, signs = 32767.998, np.array([1] * 4 + [-1] * 4)
    last = np.c_[np.full(8, top), np.full(8, -32768), top * signs, 0.5 * (np.arange(8) == 0)]
    steps = [("MatMul", ..., [[100] * 8, (0.001 * signs).tolist()]), ("MatMul", ..., last.tolist())]
    model = networks.model(folder / "m.onnx", steps)
    calm = networks.table(folder / "calm.csv", np.zeros((5, 2)))
    config = harness.Config(
        data=calm, label="y", classes=range(4), model=model, **networks.ANY_SCORE
    )
    result = harness.run(config)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2)) * 10.0 ** rng.integers(-6, 7, (200, 2))
    return result, networks.table(folder / "wild.csv", x)


def readings(folder):
    header, *rows = (it.rsplit(",", 2)[0] for it in air.TEXT.splitlines())
    return saved(folder, "rows.csv", "\n".join([header, *rows, EXTREMES]))


def imported(name, folder, *, is_raw=False):
    config = shipped.MODELS[name](folder)
    options = {"assume_units": True, "raw": shipped.SENSORS[name] if is_raw else None}
    return harness.run(config), config.data, options


CASES = {
    "trained": lambda folder: (air.run(), readings(folder)),
    "tanh": lambda folder: (air.run(model=AIR / "density_torch.onnx"), readings(folder)),
    "sigmoid": lambda folder: (air.run("air", model=AIR / "air_sklearn.onnx"), readings(folder)),
    "saturating": saturating,
    "pixels": lambda _: (small.run(policy=None), small.DATA),
    "cnn": lambda folder: imported("cnn", folder, is_raw=True),
    "gru": lambda folder: imported("gru", folder),
    "forest": lambda folder: imported("forest", folder),
    "raw-forest": lambda folder: imported("forest", folder, is_raw=True),
}


def _export_c(*arguments, **options):
    """These rows are wild or rounded on purpose. Any other warning is still raised."""
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", ".*(gives no answer|is rounded|is assumed|model knows|unusual|accepted)"
        )
        return harness.export_c(*arguments, **options)


def export(name, folder):
    """Write the case's C to `folder / "c"`, and give what Python predicts."""
    result, data, *more = CASES[name](folder)
    options = more[0] if more else {}
    bundle = saved(folder, "bundle", result)
    found = harness.predict(bundle, data, **options)
    assert _export_c(bundle, data, folder / "c", **options) == found.sha256
    return found


def build_and_run(compiler, sources, program, runner=(), **options):
    subprocess.run([*compiler, *STRICT, *sources, "-o", program], check=True, **options)
    done = subprocess.run([*runner, program], capture_output=True, timeout=120)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def passed_with(done):
    """Return the first hash that a self-test printed, or None unless it passed in silence."""
    code, out, err = done
    return out.split("\n")[0] if (code, err) == (0, "") else None


def library(folder, result, data, *sources, main="model.c", **options):
    """Export a run's model, and load its C into this process."""
    _export_c(saved(folder, "bundle", result), data, folder, **options)
    flags = [*STRICT, *UBSAN, "-shared", "-fPIC", *sources]
    subprocess.run(["gcc", *flags, folder / main, "-o", folder / "model.so"], check=True)
    return ctypes.CDLL(str(folder / "model.so"))
