"""Rules for scipy's root finders, optimizers and integrators, which call the user's function."""

from collections.abc import Sequence

from unitsentinel.frontends.python.declarations.specs import Key, Layout
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Function,
    Text,
    Value,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.fitting import spacing
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Number, Op

_OPTIONS = """
    tol rtol atol xtol ftol gtol epsabs epsrel epsfcn maxiter maxfev maxfun max_nfev mxstep options
    disp verbose loss x_scale diff_step dense_output check_finite nan_policy points
"""
"""The options that change neither the form of the result nor how the function is called."""


def _point(call: Call, *given: Value | None) -> Value:
    """Return a value in the unit of all these. For bare numbers, the user's function decides."""

    def single(*row: Value) -> Value:
        return call.apply("equate", [*row, call.draft.term(Number(None), call.site)])

    return call.table.each(single, [as_array(it, call.site) for it in given if it], call.site)


def _counted(call: Call, value: Value) -> Value:
    """Return the value with an op for each number, so that an unknown among them counts."""
    return call.table.each(
        lambda it: call.draft.term(operand(it, call.site), call.site), [value], call.site
    )


def _agree(call: Call, expected: Value, given: Value | None) -> None:
    if given is not None:
        _counted(call, call.apply("equate", [expected, as_array(given, call.site)]))


def _extras(call: Call, given: Value | None) -> list[Value]:
    """Return the further arguments of the user's function. One alone need not be in a tuple."""
    if isinstance(given, Columns) and given.layout is Layout.SEQUENCE:
        return given.positions if given.positions is not None else [call.unknown()]
    return [given] if given else []


def _sampled(call: Call, function: Value | None, arguments: Sequence[Value]) -> Value:
    return _counted(call, as_array(call.invoke(function, arguments), call.site))


def _scalar_root(
    call: Call, function: Value | None, point: Value, more: list[Value], slope: Value | None
) -> None:
    """Hold a function of one number to its derivatives, and the tolerance to that number."""
    value, step = _sampled(call, function, [point, *more]), call.apply("diff", [point])
    for derivative in (slope, call.option("fprime2")):
        if derivative is not None:
            value = call.binary("divide", value, step)
            _agree(call, value, call.invoke(derivative, [point, *more]))
    if not isinstance(margin := call.option("xtol", "tol"), Number):
        _agree(call, step, margin)
    call.skip_keywords(_OPTIONS)


def bracketed(call: Call) -> Value:
    function, point = call.first("f"), _point(call, call.first("a"), call.first("b"))
    _scalar_root(call, function, point, _extras(call, call.take("args")), None)
    return point


def newton(call: Call) -> Value:
    function, point = call.first("func"), _point(call, call.first("x0"), call.option("x1"))
    slope = call.take("fprime")
    _scalar_root(call, function, point, _extras(call, call.take("args")), slope)
    return point


def root_scalar(call: Call) -> Value:
    function, more = call.first("f"), _extras(call, call.take("args"))
    starts = [call.flat(it) for it in map(call.option, ("bracket", "x0", "x1")) if it]
    point = _point(call, *starts or [Number(None)])
    _scalar_root(call, function, point, more, call.option("fprime"))
    return _outcome(call, root=point, converged=call.plain(), iterations=call.plain())


def _outcome(call: Call, **fields: Value) -> Columns:
    """Return an object such as `OptimizeResult`. Its other attributes stay unknown."""
    items: dict[Key, Value] = {it: call.plain() for it in ("success", "status", "nfev", "nit")}
    items.update(fields.items())
    return Columns(Layout.NAMED, {**items, "message": Text()}, is_open=True)


def search(*, gives_point: bool) -> Rule:
    """Return the rule for a search that starts from a guess, whose entries keep their units."""

    def rule(call: Call) -> Value:
        function, guess = call.first("fun", "func"), call.first("x0")
        point = _point(call, guess)
        if isinstance(point, Op) and isinstance(guess, Columns) and guess.positions is None:
            point.is_any_entry = not is_measured(point)
        is_squares = call.bare == "least_squares"
        more = _extras(call, call.option("args") if is_squares else call.take("args"))
        for bound in _bounds(call, call.option("bounds"), are_sides=is_squares):
            _agree(call, point, bound)
        value = _sampled(call, function, [point, *more])
        if is_squares:
            _counted(call, call.apply("hypot", [call.flat(value)]))
        call.skip_keywords(_OPTIONS)
        return point if gives_point else _outcome(call, x=point, fun=value)

    return rule


def _bounds(call: Call, given: Value | None, *, are_sides: bool) -> list[Value]:
    """Return bounds that line up with a point. They come as two sides, or as a pair an entry."""
    if not (isinstance(given, Columns) and given.positions):
        return [call.flat(given)] if given else []
    if are_sides:
        return given.positions
    pairs = (call.flat(as_array(it, call.site)) for it in given.positions)
    return [Columns.of(Layout.LOOSE, pairs)]


def minimize_scalar(call: Call) -> Value:
    function = call.first("fun")
    ends = [call.flat(it) for it in map(call.take, ("bracket", "bounds")) if it]
    point = _point(call, *ends or [Number(None)])
    value = _sampled(call, function, [point, *_extras(call, call.take("args"))])
    call.skip_keywords(_OPTIONS)
    return _outcome(call, x=point, fun=value)


def curve_fit(call: Call) -> Value:
    """Each parameter gets the unit with which the model gives that of the data."""
    model, x, y, guess = call.first("f"), call.first("xdata"), call.first("ydata"), call.take("p0")
    if guess is None and isinstance(model, Function):
        count = len(positional(model.definition.arguments)) - 1 - (model.receiver is not None)
        guess = sequence([Number(None)] * count)
    if not (isinstance(guess, Columns) and guess.positions):
        return call.unknown()
    parameters = [_point(call, it) for it in guess.positions]
    fitted = Columns.of(Layout.LOOSE, parameters)
    _agree(call, _sampled(call, model, [as_array(x, call.site), *parameters]), call.flat(y))
    call.require_weights(errors := call.take("sigma"))
    if call.flag("absolute_sigma", default=False):  # The covariances then scale with the errors.
        if errors is None:
            return call.unknown()
        _agree(call, spacing(call, y), call.flat(errors))
    for bound in _bounds(call, call.option("bounds"), are_sides=True):
        _agree(call, fitted, bound)
    call.skip_keywords(_OPTIONS)
    steps = [spacing(call, it) for it in parameters]
    rows = (Columns.of(Layout.LOOSE, [call.binary("multiply", a, b) for b in steps]) for a in steps)
    return sequence([fitted, Columns.of(Layout.LOOSE, rows)])


def quadrature(call: Call) -> Value:
    function, point = call.first("func"), _point(call, call.first("a"), call.first("b"))
    height = _sampled(call, function, [point, *_extras(call, call.take("args"))])
    area = call.binary("multiply", call.flat(height), spacing(call, point))
    call.skip_keywords(_OPTIONS)
    return sequence([area, area])


def _integrate(call: Call, rates: Value, state: Value, time: Value) -> None:
    """Each rate must be in the unit of its state over that of the time."""
    step = spacing(call, time)
    _agree(call, call.binary("divide", call.apply("diff", [state]), step), rates)
    for limit in map(call.option, ("max_step", "first_step", "hmax", "h0")):
        _agree(call, step, limit)
    call.skip_keywords(_OPTIONS)


def _history(state: Value, layout: Layout) -> Value:
    if isinstance(state, Columns):
        return Columns(layout, state.items, True, is_rough=state.is_rough)
    return state


def solve_ivp(call: Call) -> Value:
    function, span, state = call.first("fun"), call.first("t_span"), _point(call, call.first("y0"))
    call.take("method")
    time = _point(call, *(call.flat(it) for it in (span, call.take("t_eval")) if it))
    rates = call.invoke(function, [time, state, *_extras(call, call.option("args"))])
    _integrate(call, rates, state, time)
    return _outcome(call, t=call.array(time), y=call.array(_history(state, Layout.FIRST)))


def odeint(call: Call) -> Value:
    function, state = call.first("func"), _point(call, call.first("y0"))
    time = _point(call, call.flat(call.first("t")))
    leading = [time, state] if call.flag("tfirst", default=False) else [state, time]
    rates = call.invoke(function, [*leading, *_extras(call, call.take("args"))])
    _integrate(call, rates, state, time)
    return call.array(_history(state, Layout.LAST))
