"""The header of an export, which is also its documentation."""

import textwrap
from collections.abc import Iterator, Sequence

from harness.data.interface import Interface
from harness.export.design import Design
from harness.export.literals import comment, identifiers


def header(design: Design, omissions: Sequence[str]) -> str:
    interface = design.interface
    notes = [*design.footprint.lines(), *(f"Warning: {it}" for it in omissions)]
    lines = (line for it in notes for line in textwrap.wrap(comment(it) + ".", 96))
    start = f"#define {design.templates.prefix.upper()}_"
    inputs = (
        _tensor(design) if interface.is_tensor or interface.is_pixels else _columns(design, start)
    )
    places = (
        "\n".join(it) for it in (inputs, _categories(interface, start), _ports(interface, start))
    )
    return design.templates.filled(
        "model.h",
        notes="\n".join(f" * {it}" for it in lines),
        root=design.deployed.bundle.root().hex(),
        inputs=len(interface.columns),
        network_inputs=design.deployed.graph.input_size,
        outputs=interface.outputs,
        classes=len(interface.classes),
        max_exponent=design.max_exponent,
        work=design.work,
        places="\n\n".join(filter(None, places)),
        monitor=design.monitor and design.monitor.sha256().hex(),
        sensors=design.sensors and design.sensors_sha256().hex(),
        keys=interface.has_keys,
        label=comment(interface.label.heading),
    )


def _tensor(design: Design) -> Iterator[str]:
    if not (layout := design.interface.layout):
        yield "/* A row is the pixels in order, each from 0 to 255. */"
        return
    heading, shape = comment(design.interface.inputs[0].heading), list(layout.shape)
    yield f'/* A row is "{heading}", of the shape {shape}. The last index changes fastest. */'
    for text in dict.fromkeys(it.text for it in design.sensors):
        first = next(at for at, it in enumerate(design.sensors) if it.text == text)
        yield f'/* A raw reading such as that at {first} is "{comment(text)}". */'


def _columns(design: Design, start: str) -> Iterator[str]:
    yield "/* Where each measurement goes in a row, and the unit that it must be in. */"
    columns = design.interface.inputs
    names = identifiers([it.name for it in columns])
    for at, (name, column) in enumerate(zip(names, columns, strict=True)):
        notes = [f'"{comment(column.heading)}"']
        if column.categories is not None:
            notes.append("as an index" if column.is_closed else "as an index, or -1 for any other")
        elif design.sensors:
            notes.append(f'or raw as "{comment(design.sensors[at].text)}"')
        notes += ["or missing"] * (column.fill is not None and column.categories is None)
        yield f"{start}IN_{name} {at} /* {', '.join(notes)} */"


def _categories(interface: Interface, start: str) -> Iterator[str]:
    words = [(it, *pair) for it in interface.inputs for pair in enumerate(it.categories or ())]
    if words:
        yield "/* The index of each category. As a decimal, it is {index, 0}. */"
    names = identifiers([f"{column.name} {word}" for column, _, word in words])
    for name, (_, index, word) in zip(names, words, strict=True):
        yield f'{start}IS_{name} {index} /* "{comment(word)}" */'


def _ports(interface: Interface, start: str) -> Iterator[str]:
    if not (layout := interface.layout) or not layout.ports:
        return
    yield "/* Where each output of the original model starts, and how many numbers it has. */"
    at = layout.first_port
    for name, port in zip(identifiers([it.name for it in layout.ports]), layout.ports, strict=True):
        yield f'{start}OUT_{name} {at} /* "{comment(port.name)}" */'
        yield f"{start}COUNT_{name} {port.size}"
        at += port.size
