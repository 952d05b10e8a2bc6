"""What two equal graphs leave open, because their sources hold more than units need.

A model's graph has one node for all of its layers. A function's graph has one `mean` for every
window, and joins the two sides of an `if`.
"""

from collections.abc import Sequence

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.differences import quoted
from unitsentinel.comparing.paths import path_of
from unitsentinel.comparing.plan import SIDES, Plan, parts
from unitsentinel.comparing.record import Difference
from unitsentinel.comparing.sources import Opened
from unitsentinel.frontends.python.computation.reader import computation_of
from unitsentinel.ir.expressions import behind
from unitsentinel.session.models import origin_of

_HELD_BY_A_FUNCTION = frozenset(
    """
    input constant same add subtract multiply divide negate power abs minimum maximum exp log sin
    cos tan tanh expit
    """.split()
)
_HELD_BY_A_MODEL = frozenset(
    """
    Add Sub Mul Div Neg Pow Sqrt Abs Min Max Exp Log Sin Cos Tan Tanh Sigmoid Constant Identity
    """.split()
)


def unheld_differences(
    sides: Sequence[Opened], plan: Plan, budget: Budget
) -> tuple[list[Difference], list[str]]:
    """Return the differences that the graphs of two sides hide, and what is assumed."""
    if all(it.graph.origin for it in sides):
        return ([], []) if sides[0].digest == sides[1].digest else _of_models(sides, plan, budget)
    for at, side in enumerate(sides):
        if unheld := _of_function(side) or _of_model(side):
            words = (
                f"{SIDES[at]} has {unheld}, and a graph such as that of {SIDES[1 - at]} "
                f"(`{sides[1 - at].graph.graph_id}`) cannot say whether it does the same"
            )
            difference = Difference.named("graph", [it.digest for it in sides], words)
            difference.is_certain = False
            return [difference], []
    return [], []


def _of_function(side: Opened) -> str | None:
    if side.function is None or side.result is None:
        return None
    measured = set(map(path_of, side.graph.inputs))
    outputs = computation_of(side.function, measured, side.result.limits).outputs.values()
    unheld = (it for it in behind(outputs) if it.operation not in _HELD_BY_A_FUNCTION | {"held"})
    return next((f"{quoted(it)} at {it.site.place()}" for it in unheld), None)


def _of_model(side: Opened) -> str | None:
    model = origin_of(side.graph)
    nodes = model.file().proto.graph.node if model else ()
    unheld = (it for it in nodes if it.op_type not in _HELD_BY_A_MODEL)
    return next(
        (f"the {it.op_type} node `{it.name or ''.join(it.output[:1])}`" for it in unheld), None
    )


def _of_models(
    sides: Sequence[Opened], plan: Plan, budget: Budget
) -> tuple[list[Difference], list[str]]:
    from unitsentinel.frontends.onnx.entries import Entries
    from unitsentinel.frontends.onnx.tracing import Trace, open_size

    pairs = ((ours.value_id, theirs.value_id) for ours, theirs in plan.bindings if ours and theirs)
    names = {
        it: other
        for ours, theirs in pairs
        for other, it in ((ours, theirs), (parts(ours)[0], parts(theirs)[0]))
    }
    files = [model.file() for side in sides if (model := origin_of(side.graph))]
    entries, size = Entries(), open_size(files)
    training = Trace(files[0], {}, entries, 0, size, budget)
    serving = Trace(files[1], names, entries, 1, size, budget)
    theirs = {names.get(name, name): (name, it) for name, it in serving.outputs.items()}
    differences = []
    for name, ours in training.outputs.items():
        other_name, other = theirs.get(name, ("", ours[:0] if ours.ndim else ours[None]))
        if ours.shape != other.shape:
            words, is_certain = "the shapes of this output could not be matched", False
        elif (unequal := ours != other).any():
            at = unequal.argmax()
            (first, second), is_certain = entries.parting(int(ours.flat[at]), int(other.flat[at]))
            said = [f"{it.operator} {it}".strip() for it in (first, second)]
            cause = (
                "have other weights, settings or inputs"
                if is_certain
                else "are put together differently"
            )
            words = f"training's {said[0]} and serving's {said[1]} {cause}"
        else:
            continue
        differences.append(Difference.named(name, [name, *(it.digest for it in sides)], words))
        differences[-1].outputs.append(((name,), (other_name,)))
        differences[-1].is_certain = is_certain
    is_open = training.has_open_sizes or serving.has_open_sizes
    assumed = (
        f"sizes that are left open were followed at about {size}, and others are taken to agree"
    )
    return differences, [assumed] if is_open else []
