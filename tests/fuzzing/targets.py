"""Each reader that we wrote, with valid samples to start from.

A target takes bytes and a scratch folder. It mends the digests and the canonical form of what it
is given, or damage would never reach the code behind those checks.
"""

import contextlib
import functools
import importlib
import json
import pkgutil
import re
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import attrs
import onnx

import harness
import unitsentinel as us
from harness.artifacts import NAMES
from harness.formats import weights
from harness.formats.binary import Reader
from harness.formats.bundle import Bundle
from harness.hashing import digest
from tests.fuzzing import mutations, sources
from unitsentinel.base import canonical
from unitsentinel.proof.certificate import result_digest
from unitsentinel.report.html import page
from unitsentinel.session.cache import Cache
from unitsentinel.session.callees import Probes
from unitsentinel.session.models import write_embedded, write_template
from unitsentinel.session.packing import pack
from unitsentinel.session.performing import perform
from unitsentinel.session.tasks import Options, Record, Task

FIXTURES = Path(__file__).parents[2] / "fixtures"
OUR_ERRORS = (us.UnitSentinelError, harness.HarnessError)

_PAIR = FIXTURES / "ratio/training.json", FIXTURES / "ratio/reversed.json"
_DRONE = FIXTURES / "onnx/drone_legacy.onnx"
_PIXELS, _TABLE = FIXTURES / "harness/small.csv", FIXTURES / "air/readings.csv"
_REPAIR = us.RepairLimits(max_verifier_calls=12)


class Target(NamedTuple):
    read: Callable[[bytes, Path], object]
    samples: Callable[[], list[bytes]]
    mutate: Callable[..., bytes]


TARGETS: dict[str, Target] = {}


def target(mutate, samples):
    def register(read):
        TARGETS[read.__name__] = Target(read, samples, mutate)

    return register


def load_everything():
    """What is imported lazily would escape atheris."""
    for package in (us, harness):
        for it in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not re.search("__main__|cli|pytest|sympy", it.name):
                importlib.import_module(it.name)


def _stored(*patterns):
    return [path.read_bytes() for it in patterns for path in sorted(FIXTURES.glob(it))]


def _saved(path, data):
    path.write_bytes(data)
    return path


def _canonical(data, *, sealed=False):
    with contextlib.suppress(ValueError, RecursionError):
        document = json.loads(data)
        if sealed and isinstance(document, dict):
            document["result_sha256"] = result_digest(
                {key: canonical.dumps(it) for key, it in document.items()}
            )
        return canonical.dumps(document)
    return data


def _show(outcome):
    """Whatever is accepted must also be printable."""
    return repr(outcome), canonical.dumps(outcome.to_dict())


def _exercise(source):
    result = us.verify(source)
    _show(result)
    page(result).encode()
    assert us.decode_graph(us.encode_graph(result.graph)) == result.graph
    assert result.reason != "recheck-failed", result
    if result and not result.warnings:
        assert us.replay(us.certify(result), source)
    elif result.status == "conflict":
        _show(us.repair(source, limits=_REPAIR))
    return result


_UNITS = (
    *("km/h", "kg·m²/s⁻³", "J/(kg*K)", "degF", "delta_degC/min", "m^(1/2) s**-1.5", "1e-3 mol/L"),
    *("metres per second squared", "µg/m3", "pi*rad", "%", "°C", "square feet", "L/(100 km)"),
)


@target(mutations.of_cells, lambda: [it.encode() for it in _UNITS])
def unit(data, _):
    found = us.unit(data.decode(errors="surrogateescape"))
    assert us.unit(found.text) == found, found
    us.convert(1, found, found)
    return repr(found)


@functools.cache
def _graphs():
    sources = (_DRONE, f"{FIXTURES}/python/braking.py:stopping_distance")
    return [
        *_stored("wheel/verified.json", "wheel/conflict.json", "radiator/graph.json", "ratio/*"),
        *(us.encode_graph(us.verify(it).graph) for it in (*sources, *_certified())),
    ]


@target(mutations.of_json, _graphs)
def graph(data, folder):
    with contextlib.suppress(us.GraphError):
        us.decode_graph(data)
    result = _exercise(_saved(folder / "graph.json", data))
    _show(us.compare(result.graph, _PAIR[0]))


@functools.cache
def _certified():
    model = us.from_onnx(FIXTURES / "onnx/fuel_training.onnx")
    return model, us.verify(FIXTURES / "radiator/graph.json").graph


@target(mutations.of_json, lambda: [us.certify(us.verify(it)).data for it in _certified()])
def certificate(data, _):
    for it in _certified():
        _show(us.replay(_canonical(data, sealed=True), it))


@target(mutations.of_json, lambda: _stored("formats/baseline/*.json"))
def baseline(data, folder):
    (project := folder / "project").mkdir(exist_ok=True)
    _saved(project / "tank.py", *_stored("formats/baseline/tank.py"))
    _saved(project / "unitsentinel-baseline.json", data)
    _show(us.check(project))


_OPTIONS = Options(None, us.Limits())
_TASK = Task(FIXTURES / "formats/baseline/tank.py", FIXTURES)


def _entries():
    """Each is a JSON list of the disk's answers and the packed record."""
    tasks = (_TASK, Task(FIXTURES / "python/braking.py", FIXTURES))
    records = [pack(perform(it, _OPTIONS, Probes())[0]) for it in tasks]
    return [b'[{"is_file absent.py":"False","digest absent.bin":""},%b]' % it for it in records]


@target(mutations.of_json, _entries)
def cache(data, folder):
    """The bytes are tried as a whole file, and then signed at each layer of an entry."""
    store = Cache(folder.absolute(), bytes(32), _OPTIONS)
    path = store._path(_TASK)
    _saved(path, data)
    assert store.get(_TASK) is None
    answers, _, packed = data[1:-1].partition(b",[[")
    # With no slash, a damaged question stays in the scratch folder.
    body = zlib.compress(answers.replace(b"/", b"") + b"\n[[" + packed, 1)
    with contextlib.chdir(folder):
        for content in (data, body[:-1], body):
            _saved(path, store._signature(path, content) + content)
            record = store.get(_TASK)
            assert record is None or isinstance(record, Record)
        _saved(path, store._signature(path, body) + body + b"\0")
        assert store.get(_TASK) is None
    return record


def _check(folder, files):
    (project := folder / "sources").mkdir(exist_ok=True)
    for name, data in files.items():
        _saved(project / name, data)
    report = us.check(project, cache=False, jobs=1)
    _show(report)
    assert all(it.reason != "recheck-failed" for it in report.results)


@target(mutations.of_cells, lambda: [it.encode() for it in sources.DOCSTRINGS])
def docstring(data, folder):
    text = data.decode(errors="replace")
    _check(folder, {"trip.py": sources.DOCUMENTED.format(text, text).encode()})


@target(mutations.of_cells, lambda: [it.encode() for it in sources.COMMENTS])
def comment(data, folder):
    text = " ".join(data.decode(errors="replace").splitlines())
    _check(folder, {"trip.py": sources.COMMENTED.format(text).encode()})


@target(mutations.of_cells, lambda: [sources.STUB.encode()])
def stub(data, folder):
    _check(folder, {"trip.py": sources.CALLER.encode(), "vendor.pyi": data})


@target(mutations.of_json, lambda: [us.plan(*_PAIR).data])
def plan(data, _):
    _show(us.compare(*_PAIR, plan=_canonical(data)))


def _comparisons():
    others = (*_PAIR, FIXTURES / "ratio/underconstrained.json")
    return [us.compare(_PAIR[0], it).data for it in others]


@target(mutations.of_json, _comparisons)
def comparison(data, _):
    found = us.decode_comparison(_canonical(data, sealed=True))
    _show(found)
    found._repr_html_()


@target(mutations.of_json, lambda: _stored("onnx/drone_legacy.units.json"))
def units_file(data, folder):
    _exercise(us.from_onnx(_DRONE, _saved(folder / "units.json", data)))


@target(mutations.of_json, lambda: _stored("formats/contract/model.units.json"))
def contract(data, folder):
    (project := folder / "service").mkdir(exist_ok=True)
    for name in ("serve.py", "model.bin"):
        _saved(project / name, *_stored(f"formats/contract/{name}"))
    _saved(project / "model.units.json", data)
    _show(us.check(project, cache=False))


def _models():
    for path in sorted(FIXTURES.glob("onnx/*.onnx")):
        proto = onnx.load(path)
        onnx.helper.set_model_props(
            proto, {"unitsentinel.units": path.with_suffix(".units.json").read_text("utf-8")}
        )
        yield proto.SerializeToString()


@target(mutations.of_model, lambda: list(_models()))
def model(data, folder):
    path = _saved(folder / "model.onnx", data)
    for it in ("blank.json", "copy.onnx"):
        (folder / it).unlink(missing_ok=True)
    write_template(path, folder / "blank.json")
    try:
        write_embedded(path, None, folder / "copy.onnx", us.Registry())
    except us.UnitSentinelError:  # The damage has parted the model from its units.
        path = us.from_onnx(path, {})
    result = _exercise(path)
    _show(us.compare(result.graph, _certified()[0]))
    _show(us.compare(result.graph, result.graph))


@target(mutations.of_json, lambda: _stored("harness/*.golden", "harness/[cs]*l.json"))
def golden(data, folder):
    """Or a report, which the same function reads. One without a hash is read unchecked."""
    if data.startswith(b"CHGR"):
        data = data[:-32] + digest("", data[:-32])
    elif len(data) % 2:
        data = data.replace(b'"report_hash"', b'"unread"')
    path = _saved(folder / "run.golden", data)
    repr(harness.compare(path, FIXTURES / "harness/small.json")).encode()


_WINDOWS = FIXTURES / "accel/windows.npy"


def _config(**given):
    return harness.Config(epochs=1, hidden=2, samples=10, **given)


@functools.cache
def _runs():
    configs = (
        _config(data=_PIXELS),
        _config(data=_TABLE, label="density", ignore="air"),
        _config(data=_TABLE, label="air", ignore="density"),
        harness.Config(model=FIXTURES / "accel/cnn.onnx", data=_WINDOWS, samples=5),
    )
    return [harness.run(it).artifacts for it in configs]


def _artifacts():
    """Each after a byte for its run, and one for its name."""
    return [
        bytes([run, NAMES.index(name)]) + data
        for run, files in enumerate(_runs())
        for name, data in files.items()
    ]


@target(lambda data, draw: data[:2] + mutations.of_words(data[2:], draw), _artifacts)
def artifact(data, _):
    run, name = data[:2].ljust(2)
    files = _runs()[run % len(_runs())] | {NAMES[name % len(NAMES)]: data[2:]}
    with mock.patch.object(Reader, "seal"):
        repr(harness.verify(files)).encode()


def _bundles():
    """Their sections as one JSON list, with the weights in hex."""
    found = [Bundle.from_bytes(it["model.bundle"]) for it in _runs()]
    return [
        canonical.dumps(
            [
                it.document("manifest"),
                it.weights.hex(),
                it.document("config"),
                it.version,
            ]
        )
        for it in found
    ]


def _packed(data):
    try:
        manifest, written, config, version = json.loads(data)
        numbers = bytes.fromhex(written)
        sections = Bundle(
            int(version) % 4,
            json.dumps(manifest).encode(),
            numbers,
            b"",
            json.dumps(config).encode(),
        )
    except (ValueError, TypeError, OverflowError, RecursionError):
        return data
    certificate = {"quant_hash": weights.sha256(numbers).hex()}
    return attrs.evolve(
        sections,
        certificate=canonical.dumps(certificate),
        claim=b"{}" if sections.version > 1 else None,
    ).to_bytes()


@target(mutations.of_json, _bundles)
def bundle(data, folder):
    path = _saved(folder / "model.bundle", _packed(data))
    rows = FIXTURES / "air/today-us.csv" if b"interface" in data else _PIXELS
    rows = _WINDOWS if b"ports" in data else rows
    found = harness.predict(path, rows)
    _show(found)
    found.to_csv().encode()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        harness.export_c(path, rows, folder / "c")


def _run(**given):
    result = harness.run(_config(**given))
    _show(result)
    assert not result.all_passed or harness.verify(result.artifacts)


@target(mutations.of_model, lambda: _stored("accel/*.onnx"))
def imported(data, _):
    result = harness.run(harness.Config(model=data, data=_WINDOWS, samples=5))
    _show(result)
    assert result


@target(mutations.of_words, lambda: [_WINDOWS.read_bytes()])
def array(data, folder):
    _show(harness.predict(_runs()[-1]["model.bundle"], _saved(folder / "rows.npy", data)))


@target(mutations.of_cells, lambda: [_PIXELS.read_bytes()])
def pixels(data, folder):
    _run(data=_saved(folder / "pixels.csv", data))


def _tables():
    head = b"\n".join(_TABLE.read_bytes().split(b"\n")[:12])
    return [head, b"Readings\n\n" + head.replace(b",", b";").replace(b".", b",")]


@target(mutations.of_cells, _tables)
def table(data, folder):
    path = _saved(folder / "table.csv", data)
    with contextlib.suppress(harness.HarnessError):
        _run(data=path, label="air")
    _run(data=path, label="density", ignore="air")


@target(mutations.of_json, lambda: _stored("formats/readings.units.json"))
def column_units(data, folder):
    _run(data=_TABLE, label="density", ignore="air", units=_saved(folder / "units.json", data))


_RANGES = b'{"input_range":{"pressure":{"min":"900 hPa","max":1e5}},"output_range":{"min":1}}'


@target(mutations.of_json, lambda: [*_stored("harness/small/policy.json"), _RANGES])
def policy(data, folder):
    path = _saved(folder / "policy.json", data)
    if b"pressure" in data:
        _run(data=_TABLE, label="density", ignore="air", policy=path)
    else:
        _run(data=_PIXELS, policy=path)


@target(mutations.of_model, lambda: _stored("air/density_*.onnx"))
def imported_model(data, folder):
    path = _saved(folder / "model.onnx", data)
    _show(
        harness.run(
            harness.Config(data=_TABLE, label="density", ignore="air", model=path, samples=10)
        )
    )
