"""Rules for automatic differentiation. A derivative is in its value's unit over its point's."""

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Partial,
    Value,
    has_layout,
    integer,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.ir.values import Number, Op, Unknown


def _slope(call: Call, value: Value, point: Value) -> Value:
    """A bare point has no unit of its own, so the derivative's is not known."""
    if isinstance(point, Columns):
        return point.map(lambda it: _slope(call, value, it))
    if not (isinstance(value, Op | Unknown) and isinstance(point, Op | Unknown)):
        return call.opaque()
    return call.binary("divide", call.apply("diff", [value]), call.apply("diff", [point]))


def of_outputs(call: Call) -> Value:
    """Follow `torch.autograd.grad`, which sums over the outputs, perhaps with weights."""
    outputs, inputs = call.flat(call.first("outputs")), call.first("inputs")
    weights = call.take("grad_outputs")
    if weights is not None:
        call.require_true_zero(weights)
        outputs = call.binary("multiply", call.apply("diff", [outputs]), call.flat(weights))
    call.skip()
    call.skip_keywords("retain_graph create_graph only_inputs allow_unused materialize_grads")
    points = inputs if has_layout(inputs, Layout.SEQUENCE) else sequence([inputs])
    return _slope(call, outputs, points)


def jacobian(call: Call) -> Value:
    function, point = call.first("func"), call.first("inputs")
    if isinstance(point, Columns):
        return call.unknown()
    value = call.invoke(function, [point])
    call.skip()
    call.skip_keywords("create_graph vectorize strategy")
    return call.opaque() if isinstance(value, Columns) else _slope(call, value, point)


def of_function(call: Call) -> Value:
    """Follow `jax.grad` and `jax.value_and_grad`, with respect to one argument."""
    function, position = call.first("fun"), call.take("argnums") or Number(0.0)
    if integer(position) is None:
        return call.unknown()
    return Partial(External(f"<{call.bare}>"), (function, position), {})


def at_point(call: Call) -> Value:
    function, at, args = call.first(), integer(call.first()) or 0, call.rest()
    if not 0 <= at < len(args):
        return call.unknown()
    point = call.run.load(args[at], call.site)
    value = call.invoke(function, args, call.all_keywords())
    slope = _slope(call, call.flat(call.run.load(value, call.site)), point)
    slope = boxed(call.heap, slope)
    return slope if call.name == "<grad>" else sequence([value, slope])
