"""The header of an export, which is also its documentation."""

import textwrap
from collections.abc import Iterator, Sequence

from harness.export.design import Design
from harness.export.literals import comment, identifiers

_ANSWER = """\
/* Standardises one row of measurements exactly, runs the network on it, and holds both to the
 * monitor's policy. It returns 0 if the row has an answer, and otherwise the flags that say why it
 * has none. The outputs are written either way. */
uint32_t model_answer(model_state *state, const model_decimal row[MODEL_INPUTS],
                      int32_t outputs[MODEL_OUTPUTS]);"""
_ANSWER_RAW = """\
/* The same, from the sensors' own readings. */
uint32_t model_answer_raw(model_state *state, const int32_t readings[MODEL_INPUTS],
                          int32_t outputs[MODEL_OUTPUTS]);"""
_UNCHECKED = """\
/* Standardises one row and runs the network, with no monitor. It returns only the faults. */
uint32_t model_predict(const model_decimal row[MODEL_INPUTS], int32_t outputs[MODEL_OUTPUTS]);

/* The network alone, on inputs that are already standardised, in Q16.16. */
uint32_t model_network(const int32_t inputs[MODEL_INPUTS], int32_t outputs[MODEL_OUTPUTS]);"""
_CLASS = """\
/* The predicted class, as an index into the names, which are UTF-8. */
uint32_t model_class(const int32_t outputs[MODEL_OUTPUTS]);
extern const char *const model_class_names[MODEL_CLASSES];"""
_VALUE = "model_decimal model_value(const int32_t outputs[MODEL_OUTPUTS]);"


def header(design: Design, omissions: Sequence[str]) -> str:
    notes = [*design.source.footprint.lines(), *(f"Warning: {it}" for it in omissions)]
    lines = (line for it in notes for line in textwrap.wrap(comment(it) + ".", 96))
    return design.templates.filled(
        "model.h",
        notes="\n".join(f" * {it}" for it in lines),
        root=design.deployed.bundle.root().hex(),
        inputs=len(design.columns),
        outputs=design.deployed.interface.outputs,
        classes=len(design.classes),
        max_exponent=design.decimals.max_exponent,
        work=design.source.work,
        places="\n".join(_places(design)),
        functions="\n\n".join(_functions(design)),
    )


def _places(design: Design) -> Iterator[str]:
    if design.deployed.interface.is_pixels:
        yield "/* A row is the pixels in order, each from 0 to 255. */"
        return
    yield "/* Where each measurement goes in a row, and the unit that it must be in. */"
    start = design.templates.renamed("#define MODEL_IN_")
    names = identifiers([it.name for it in design.columns])
    for at, (name, column) in enumerate(zip(names, design.columns, strict=True)):
        sensor = f', or raw as "{comment(design.sensors[at].text)}"' if design.sensors else ""
        yield f'{start}{name} {at} /* "{comment(column.heading)}"{sensor} */'


def _functions(design: Design) -> Iterator[str]:
    renamed = design.templates.renamed
    if design.monitor:
        yield renamed(_ANSWER)
    if design.sensors:
        yield renamed(_ANSWER_RAW)
    yield renamed(_UNCHECKED)
    if design.classes:
        yield renamed(_CLASS)
    if design.label:
        yield f'/* The predicted value of "{comment(design.label.heading)}". */\n{renamed(_VALUE)}'
