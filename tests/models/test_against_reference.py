"""Each operator's rule against ONNX's own examples and reference evaluator.

If a model verifies, then measuring its inputs in other units changes each output's numbers just as
its unit says. A few examples of each operator are run, or all with EVERY_ONNX_EXAMPLE=1.
"""

import functools
import itertools
import os
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator

import unitsentinel as us
from tests.profiles import is_thorough
from unitsentinel.frontends.onnx.rules.table import NEWEST, RULES

BASES = ("m", "kg", "s", "A")
FACTORS = (2.0, 4.0, 0.5, 0.25)
"""Powers of two, so that the evaluator rounds both runs alike."""
FLOATS = (np.float32, np.float64)
STEPPED = ("floor", "ceil", "round")
THRESHOLDS = {("MeanVarianceNormalization", "epsilon"), ("Resize", "extrapolation_value")}
"""Attributes that take the unit of the input, and are large in the examples."""
RANDOM = ("Bernoulli", "Dropout", "RandomUniformLike")
MANY_COLUMNS = 5000
"""Only a thorough run gives each of so many columns its own unit. Mish's example has 10,000."""


@functools.cache
def examples():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        found = collect_testcases(None)
    small = [it for it in found if it.data_sets and sum(map(size, it.data_sets[0][0])) < 20_000]
    if os.environ.get("EVERY_ONNX_EXAMPLE"):
        return small
    single = sorted((it for it in small if len(it.model.graph.node) == 1), key=operator_of)
    groups = [list(group) for _, group in itertools.groupby(single, operator_of)]
    return [it for group in groups for it in group[:: len(group) // 2 + 1]]


def operator_of(example):
    return example.model.graph.node[0].op_type


def size(data):
    return data.size if isinstance(data, np.ndarray) else 1


def is_float(data):
    return isinstance(data, np.ndarray | np.generic) and data.dtype in FLOATS


def with_constants(example):
    """Its indices and axes become constants, as in an export."""
    model, feeds = onnx.ModelProto(), {}
    model.CopyFrom(example.model)
    for value, data in zip(example.model.graph.input, example.data_sets[0][0], strict=True):
        if isinstance(data, np.ndarray | np.generic) and data.dtype.kind == "i":
            model.graph.initializer.append(onnx.numpy_helper.from_array(data, value.name))
        else:
            feeds[value.name] = data
    return model, feeds


def assignments(feeds):
    """One unit for all, one for the first input alone, one an input, and one a column."""
    floats = {name: it for name, it in feeds.items() if is_float(it)}
    yield dict.fromkeys(floats, "m")
    yield {name: "1" if at else "m" for at, name in enumerate(floats)}
    yield {name: BASES[at % 4] for at, name in enumerate(floats)}
    if is_thorough() or all(it.shape[-1] < MANY_COLUMNS for it in floats.values() if it.ndim):
        yield {
            name: [BASES[at % 4] for at in range(it.shape[-1])] if it.ndim and it.size else "m"
            for name, it in floats.items()
        }


@functools.cache
def factor(unit):
    found = us.unit(unit)
    exponents = (found.dimension[us.unit(it).dimension.index(1)] for it in BASES)
    return float(np.prod([size ** float(it) for size, it in zip(FACTORS, exponents, strict=True)]))


def remeasured(data, unit):
    if unit is None:
        return data
    factors = list(map(factor, unit)) if isinstance(unit, list) else factor(unit)
    return np.asarray(data * np.asarray(factors, data.dtype))


def is_homogeneous(result):
    """Not if it is fitted, rounds, or has a threshold that takes the unit of its input."""
    thresholds = [
        it
        for it in result.graph.nodes
        if it.operation == "constant" and it.attribute.lstrip("-") not in ("0", "inf", "nan")
    ]
    return not (
        result.assumptions
        or any(it.operation in STEPPED for it in result.graph.nodes)
        or any(result.units[it.output].text != "1" for it in thresholds)
    )


def evaluated(model, feeds):
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            return ReferenceEvaluator(model).run(None, feeds)
    except Exception:
        return None


def faults(model, feeds, units, checked):
    result = us.verify(us.from_onnx(model, {"inputs": units}))
    operators = {it.op_type for it in model.graph.node}
    attributes = {(node.op_type, it.name) for node in model.graph.node for it in node.attribute}
    if not (result and is_homogeneous(result)) or operators & {*RANDOM} or attributes & THRESHOLDS:
        return
    before = evaluated(model, feeds)
    after = evaluated(model, {name: remeasured(it, units.get(name)) for name, it in feeds.items()})
    for value, old, new in zip(model.graph.output, before or (), after or (), strict=False):
        if not isinstance(old, np.ndarray) or old.dtype.kind not in "fiub" or not old.size:
            continue
        name, old = value.name, old.astype(float)
        unit = result.units[name] if name in result.graph.outputs else None
        columns = unit or [result.units[f"{name}[{at}]"] for at in range(old.shape[-1])]
        expected = remeasured(old, columns)
        checked.update(operators)
        if old.shape != new.shape or not np.allclose(expected, new, 1e-2, 1e-2, equal_nan=True):
            yield f"{name} is not {columns} for {units}"


def test_verified_examples_scale_as_their_units_say():
    found, checked = [], set()
    for example in examples():
        model, feeds = with_constants(example)
        for units in {str(it): it for it in assignments(feeds)}.values():
            found += [f"{example.name}: {it}" for it in faults(model, feeds, units, checked)]
    assert not found, "\n".join(found)
    assert len(checked) > 80


def test_plain_numbers_never_conflict():
    """With indices and axes left as inputs."""
    for example in examples():
        units = {it.name: "1" for it in example.model.graph.input}
        result = us.verify(us.from_onnx(example.model, {"inputs": units}))
        assert result.status == "verified", f"{example.name}: {result}"


@pytest.mark.parametrize(("domain", "name"), sorted(RULES))
def test_each_row_is_an_operator_whose_schema_was_read(domain, name):
    assert onnx.defs.get_schema(name, NEWEST[domain], domain).name == name
