"""The exported C, against Python, on each compiler that is installed."""

import ctypes
import functools
import random
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from onnx import TensorProto

import harness
from harness.deployed import Deployed, predict
from harness.export.sources import export
from harness.fixed import exact, functions
from harness.fixed.q16 import MAX, MIN, ONE
from tests.harness import air, compiling, networks, shipped
from tests.harness.air import AIR, saved
from tests.harness.compiling import STRICT, UBSAN, Decimal, build_and_run, library
from tests.profiles import is_thorough

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


def builds():
    """A thorough run has three with each compiler that is installed, and a quick run one in all."""
    levels = [["-O0", *UBSAN], ["-O3"], ["-O3", *UBSAN]]
    every = [[it, *flags] for it in filter(shutil.which, ["gcc", "clang"]) for flags in levels]
    return every if is_thorough() else every[:1]


@pytest.mark.parametrize("name", compiling.CASES)
def test_the_self_test_prints_pythons_hash(tmp_path, name):
    found = compiling.export(name, tmp_path)
    is_calm = name == "pixels" or name.removeprefix("raw-") in shipped.MODELS
    assert is_calm or found.violations["fault_budget"] > 1
    for compiler in builds():
        done = build_and_run(compiler, tmp_path.glob("c/*.c"), tmp_path / "program")
        assert compiling.passed_with(done) == found.sha256


def test_the_hash_is_computed_and_a_changed_weight_fails(tmp_path):
    found, source = compiling.export("trained", tmp_path), tmp_path / "c" / "model.c"
    source.write_text(re.sub(r"(table_2\[\] = \{\s*)-?\d+", r"\g<1>12345", source.read_text()))
    code, out, err = build_and_run(["gcc"], tmp_path.glob("c/*.c"), tmp_path / "program")
    first = out.split()[0]
    assert (code, len(first), first != found.sha256, "failed" in err) == (1, 64, True, True)


def test_the_second_hash_tells_two_policies_apart(tmp_path):
    model, strict = harness.load(air.run()), {"input_range": {"pressure": {"max": 100000}}}
    first, second = (
        export(model, air.AIR / "today.csv", tmp_path / name, policy=policy)
        for name, policy in (("a", None), ("b", strict))
    )
    assert (first.sha256 == second.sha256, first.behaviour == second.behaviour) == (True, False)
    # The header and the self-test are the second's, so only the verdicts can give it away.
    shutil.copy(tmp_path / "a" / "model.c", tmp_path / "b")
    code, out, err = build_and_run(["gcc"], tmp_path.glob("b/*.c"), tmp_path / "program")
    assert (code, out.split()[0], "refusals" in err) == (1, first.sha256, True)
    assert out.split()[-1] not in (first.behaviour, second.behaviour)


def test_the_second_hash_tells_sensors_apart_but_not_their_spellings(tmp_path):
    model, raw = harness.load(air.run()), {"pressure": "1 Pa", "humidity": "1 %"}
    texts = ["0.1 degC", "-0.1 degC", "0.1 degC, offset -40", "0.1 degC, zero 2048"]
    exports = [
        export(model, AIR / "today.csv", tmp_path / str(at), raw=raw | {"temperature": text})
        for at, text in enumerate([*texts, "1/10 degC, zero 400"])
    ]
    assert len({it.sha256 for it in exports}) == 1
    assert len({it.behaviour for it in exports[:4]}) == 4
    assert exports[4].behaviour == exports[2].behaviour
    code, out, _ = build_and_run(["gcc"], tmp_path.glob("3/*.c"), tmp_path / "program")
    assert (code, out.splitlines()[1]) == (0, exports[3].lines()[-1])


def test_the_model_needs_no_library_and_no_floats(tmp_path):
    compiling.export("tanh", tmp_path)
    source, built = tmp_path / "c" / "model.c", tmp_path / "model.o"
    subprocess.run(["gcc", *STRICT, "-ffreestanding", "-c", source, "-o", built], check=True)
    needed = subprocess.check_output(["nm", "-uj", built], text=True).split()
    assert [it for it in needed if not re.search("memset|stack_chk|GLOBAL_OFFSET", it)] == []
    assert not re.search(r"\b(float|double)\b", source.read_text())


def regression(data, model):
    given = {"data": data, "label": "y", "task": "regression", "model": model}
    return harness.run(harness.Config(**given, **networks.ANY_SCORE))


@pytest.mark.parametrize("scale", [1, 1e-7, 3e40])
def test_any_decimal_is_standardised_exactly(tmp_path, scale):
    """The network passes its input on, so each output is what the standardising gave."""
    centre, gain = 3.25 * scale, 0.5 / scale
    steps = [("Sub", ..., np.array(centre)), ("Mul", ..., np.array(gain))]
    steps += [("MatMul", ..., np.eye(1)), ("Div", ..., np.array(7.0))]
    model = networks.model(tmp_path / "m.onnx", steps, ("rows", 1), TensorProto.DOUBLE)
    data = networks.table(tmp_path / "t.csv", [[scale * it] for it in range(5)])
    result = regression(data, model)
    built, rng = library(tmp_path, result, data), random.Random(0)
    built.model_value.restype = Decimal
    most = int(re.search(r"MAX_EXPONENT (\d+)", (tmp_path / "model.h").read_text())[1])
    near = round(np.log10(scale))
    cases = [(it, power) for it in (-(2**63), 2**63 - 1, 0, 1) for power in (-most, 0, most)]
    cases += [(5**16 * it, -16) for it in range(-50, 50)]
    for _ in range(2000):
        digits = rng.randint(-(10 ** (size := rng.randrange(19))), 10**size)
        cases.append((digits, near - size + rng.randint(-6, 6)))
    for _ in range(1000):  # These are so near a half that an estimate could round them wrongly.
        size = 2 ** rng.randrange(32)
        raw = rng.randint(-size, size) + Fraction(1, 2) + Fraction(rng.randint(-99, 99), 2**28)
        value = raw / ONE / Fraction(gain) + Fraction(centre)
        power = exact.magnitude(abs(value)) - 17
        cases.append((round(value / Fraction(10) ** power), power))
    output = ctypes.pointer(ctypes.c_int32())
    for digits, power in cases:
        raw = round((digits * Fraction(10) ** power - Fraction(centre)) * Fraction(gain) * ONE)
        faults = built.model_predict(ctypes.pointer(Decimal(digits, power)), output)
        assert (output[0], faults) == (max(MIN, min(raw, MAX)), (raw > MAX) + 2 * (raw < MIN))
        value = built.model_value(output)
        assert value.digits == round(Fraction(output[0], 7 * ONE) / Fraction(10) ** value.exponent)
    for power in (most + 1, MIN):
        assert built.model_predict(ctypes.pointer(Decimal(1, power)), output) == 8


@pytest.mark.parametrize("name", ["Sigmoid", "Tanh"])
def test_the_curves_are_pythons(tmp_path, name):
    model = networks.model(tmp_path / "m.onnx", [("MatMul", ..., [[1]]), (name, ...)], ("rows", 1))
    data = networks.table(tmp_path / "t.csv", [[it] for it in range(5)])
    result = regression(data, model)
    network, output = (
        library(tmp_path, result, data).model_network,
        ctypes.pointer(ctypes.c_int32()),
    )
    for raw in [*range(-17 * ONE, 17 * ONE, 97), 0, 8 * ONE, 16 * ONE, MIN, MAX]:
        network(ctypes.pointer(ctypes.c_int32(raw)), output)
        assert output[0] == getattr(functions, name.lower())(raw)


def test_the_network_is_the_plain_one_at_the_ends_of_the_range(tmp_path):
    result, data = compiling.saturating(tmp_path)
    network, rng = library(tmp_path, result, data).model_network, random.Random(0)
    graph, outputs = Deployed(result.artifacts["model.bundle"]).graph, (ctypes.c_int32 * 4)()
    draws = [functools.partial(rng.randint, -it, it) for it in (3, ONE, MAX)]
    for _ in range(2000):
        row = [rng.choice([MIN, MAX, *(it() for it in draws)]) for _ in range(2)]
        faults, expected = (
            network((ctypes.c_int32 * 2)(*row), outputs),
            predict(graph, row, plain=True),
        )
        assert (faults, tuple(outputs)) == (expected.faults, expected.outputs)


def test_users_text_stays_text(tmp_path):
    classes = {"thin": 'a"; int b; /*', "dense": "??/ \\x41 %s 1", "normal": "é $x */"}
    text = air.TEXT.replace("pressure", "*/ #error /* ??/").replace("humidity [%]", "error\\")
    for name, odd in classes.items():
        text = text.replace(name, '"{}"'.format(odd.replace('"', '""')))
    data = saved(tmp_path, "t.csv", text)
    built = library(tmp_path, air.run("air", data=data), data)
    names = (ctypes.c_char_p * 3).in_dll(built, "model_class_names")
    assert [it.decode() for it in names] == sorted(classes.values())


def test_the_names_of_categories_and_outputs_stay_text(tmp_path):
    config = shipped.forest(tmp_path, word="*/\n#error ??/", output="*/)/*\\")
    with pytest.warns(UserWarning, match="the model knows"):
        sha256 = harness.export_c(harness.run(config), config.data, tmp_path)
    done = build_and_run(["gcc"], tmp_path.glob("*.c"), tmp_path / "program")
    assert compiling.passed_with(done) == sha256
    assert "#define MODEL_IS_KIND_ERROR 1 " in (tmp_path / "model.h").read_text()


def test_two_models_link_into_one_program(tmp_path):
    rows = AIR / "today.csv"
    harness.export_c(air.run(), rows, tmp_path, prefix="density")
    harness.export_c(air.run("air"), rows, tmp_path, prefix="air_2")
    main = """
        #include <stdio.h>
        #include "air_2.h"
        #include "density.h"
        int main(void) {
            const density_decimal first[DENSITY_INPUTS] = {{13, 0}, {102387, 0}, {127, -1}};
            const air_2_decimal second[AIR_2_INPUTS] = {{13, 0}, {102387, 0}, {127, -1}};
            static density_state a;
            static air_2_state b;
            int32_t y[DENSITY_OUTPUTS], z[AIR_2_OUTPUTS];
            if (density_answer(&a, first, y) || air_2_answer(&b, second, z)) return 1;
            printf("%lde%d ", (long)density_value(y).digits, (int)density_value(y).exponent);
            puts(air_2_class_names[air_2_class(z)]);
            return 0;
        }
    """
    sources = [saved(tmp_path, "main.c", main), tmp_path / "density.c", tmp_path / "air_2.c"]
    code, out, _ = build_and_run(["gcc"], sources, tmp_path / "program")
    expected = [harness.predict(air.run(it), rows)[0] for it in ("density", "air")]
    assert (code, [float(out.split()[0]), out.split()[1]]) == (0, expected)
    own = [tmp_path / "air_2.c", tmp_path / "air_2_selftest.c"]
    assert build_and_run(["gcc"], own, tmp_path / "program")[0] == 0
    assert not re.search("model_|MODEL_", "".join(it.read_text() for it in tmp_path.glob("*.[ch]")))


@pytest.mark.parametrize(
    "prefix", ["", "2x", "Air", "a b", "../a", "a__b", "selftest", "stdint", 3]
)
def test_a_prefix_that_c_cannot_take_is_refused(tmp_path, prefix):
    with pytest.raises(harness.HarnessError, match="--prefix: cannot use"):
        harness.export_c(air.run(), AIR / "today.csv", tmp_path, prefix=prefix)
    assert not any(tmp_path.iterdir())


def test_the_stated_constants_are_those_that_the_compiler_keeps(tmp_path):
    compiling.export("tanh", tmp_path)
    source, built = tmp_path / "c" / "model.c", tmp_path / "model.o"
    subprocess.run(["gcc", "-c", source, "-o", built], check=True)
    symbols = [
        it.split() for it in subprocess.check_output(["nm", "-S", built], text=True).splitlines()
    ]
    kept = sum(int(it[1], 16) for it in symbols if len(it) == 4 and it[2] not in "tT")
    stated = re.search(r"Flash: ([\d,]+)", source.with_suffix(".h").read_text())[1]
    assert int(stated.replace(",", "")) == kept


def test_other_units_give_the_same_files_and_no_other_file_is_replaced(tmp_path):
    bundle, folder = saved(tmp_path, "bundle", air.run()), tmp_path / "c"
    files = []
    for name in ("today.csv", "today-us.csv"):
        harness.export_c(bundle, AIR / name, folder)
        files.append({it.name: it.read_bytes() for it in folder.iterdir()})
    assert files[0] == files[1]
    assert b"{{13, 0}, {102387, 0}, {127, -1}}" in files[0]["selftest.c"]
    assert b'#define MODEL_IN_PRESSURE 1 /* "pressure [Pa]" */' in files[0]["model.h"]
    (folder / "model.c").write_text("mine")
    with pytest.raises(harness.HarnessError, match=r"model.c: cannot write: it exists"):
        harness.export_c(bundle, AIR / "today.csv", folder)
    assert (folder / "model.c").read_text() == "mine"


def test_an_edited_export_is_not_replaced(tmp_path):
    harness.export_c(air.run(), AIR / "today.csv", tmp_path)
    edited = (tmp_path / "model.c").read_text().replace("static const", "static FLASH const")
    (tmp_path / "model.c").write_text(edited)
    with pytest.raises(harness.HarnessError, match=r"model\.c: .* has been edited"):
        harness.export_c(air.run(), AIR / "today.csv", tmp_path)
    assert (tmp_path / "model.c").read_text() == edited


def test_the_manuals_example_gives_pythons_value(tmp_path):
    page = (AIR.parents[1] / "docs" / "harness" / "c.md").read_text(encoding="utf-8")
    example = saved(tmp_path, "example.c", re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    built = library(tmp_path, air.run(), AIR / "today.csv", example)
    value = Decimal()
    assert built.density(13, 102387, 127, ctypes.pointer(value)) == 0
    expected = harness.predict(tmp_path / "bundle", AIR / "today.csv").values[0]
    assert float(f"{value.digits}e{value.exponent}") == expected
