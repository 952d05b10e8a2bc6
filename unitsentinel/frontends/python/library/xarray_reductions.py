"""Rules for xarray's reductions and calculus, and for its groups and windows."""

import functools
import itertools

from unitsentinel.frontends.python.declarations.specs import Role
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Value,
    key_of,
)
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, Rule, by_name
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.tables import names_of
from unitsentinel.frontends.python.library.xarray_arguments import (
    as_dimension,
    by_dimension,
    coordinates_of,
    entries_of,
    is_single,
    with_coordinates,
)
from unitsentinel.frontends.python.semantics import coordinates, relations
from unitsentinel.frontends.python.semantics.coordinates import Coordinates, is_dataset
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.frames import Coordinate
from unitsentinel.frontends.python.semantics.steps import GROUPS, Step, defer, step_of
from unitsentinel.ir.values import Number, Op, Unknown

_TIME_UNITS = {"W": "week", "D": "day", "h": "h", "m": "min", "s": "s"}
_TIME_UNITS |= {"ms": "ms", "us": "us", "ns": "ns"}


def _dimensions(call: Call, value: Value) -> Coordinates:
    """Take the dimensions to reduce, and return the coordinates that the result has."""
    known, given = coordinates_of(call, value), call.take("dim")
    if given is None and "axis" not in call.keywords:
        return coordinates.with_role(known, Role.PASSIVE, *known)
    call.option("axis")
    names = names_of(given)
    if names is None:
        return coordinates.unsure(known)
    return coordinates.with_role(known, Role.PASSIVE, *names)


def _reduced(call: Call, operation: str, value: Value) -> Value:
    for name in ("ddof", "min_count", "method"):
        call.option(name)
    if operation == "count":
        return call.table.each(lambda _: call.plain(), [value], call.site)

    def single(entry: Value) -> Value:
        result = call.apply("std" if operation == "var" else operation, [entry])
        if isinstance(result, Number):
            return Number(None)
        return call.binary("power", result, Number(2.0)) if operation == "var" else result

    return call.table.each(single, [value], call.site)


def _reduce(operation: str) -> Rule:
    def rule(call: Call) -> Value:
        value = call.first()
        if call.bare == "quantile":
            require_count(call.run, share := call.take("q"), call.at(share))
        groups = step_of(GROUPS, value)
        value = groups.args[0] if groups else value
        if call.bare.startswith("cum") or (groups and groups.name != ".weighted"):
            call.take("dim")
            known = coordinates_of(call, value)
        else:
            known = _dimensions(call, value)
        if groups and groups.name.startswith(".groupby"):
            known = coordinates.unsure(known)
        value = with_coordinates(call, value, known) if is_dataset(value) else value
        if groups and groups.name == ".weighted" and operation == "sum":
            value = call.table.each(
                lambda it: call.binary("multiply", it, groups.args[1]), [value], call.site
            )
        result = _reduced(call, operation, value)
        return result if is_dataset(result) else with_coordinates(call, result, known)

    return rule


def _difference(call: Call) -> Value:
    value, name = call.first(), key_of(call.take("dim"))
    require_count(call.run, order := call.take("n"), call.at(order))
    call.option("label")
    return _reduced(call, "diff", as_dimension(call, value, name))


def _calculus(call: Call) -> Value:
    """Follow `differentiate` and the integrals, which take their steps from a coordinate."""
    value, given = call.first(), call.take("coord")
    if call.bare == "differentiate":
        call.take("edge_order")
    names, unit = names_of(given), call.take("datetime_unit")
    if names is None:
        return call.unknown()
    for name in names:
        points = coordinates.named(call.run, value, name, call.site)
        step = call.apply("diff", [points])
        if unit is not None:
            text = _TIME_UNITS.get(str(key_of(unit)))
            if text is None or not isinstance(points, Unknown):
                return call.unknown()
            step = call.draft.constant(str(key_of(unit)), call.draft.registry.unit(text), call.site)
        value = as_dimension(call, value, name)
        known = coordinates_of(call, value)
        if call.bare == "integrate":
            known = coordinates.with_role(known, Role.PASSIVE, name)
        if isinstance(step, Op):
            call.run.coordinates[step] = {}
        value = call.table.each(functools.partial(_along, call, step), [value], call.site)
        value = with_coordinates(
            call, value, coordinates_of(call, value) if is_dataset(value) else known
        )
    return value


def _along(call: Call, step: Value, value: Value) -> Value:
    if call.bare == "differentiate":
        return call.binary("divide", call.apply("diff", [value]), step)
    return call.binary("multiply", call.integrand(call.apply("mean", [value])), step)


def _position(call: Call) -> Value:
    """Follow `idxmax` and `idxmin`, which give a label."""
    value, name = call.first(), key_of(call.take("dim"))
    known = coordinates_of(call, value)
    if is_dataset(value) or name is None:
        return call.unknown()
    labels = kept(call, coordinates.named(call.run, value, name, call.site))
    return with_coordinates(call, labels, coordinates.with_role(known, Role.PASSIVE, name))


def _windows(call: Call) -> Value:
    value = call.first()
    if call.bare == "weighted":
        weights = call.first("weights")
        coordinates.align(call.run, value, weights, call.site)
        call.require_true_zero(weights)
        if isinstance(weights, Op):
            weights = with_coordinates(call, weights, {})
        return defer(GROUPS, Step(call.name, (value, weights), {}, call.site))
    if call.bare.startswith("groupby"):
        key = call.take("group")
        if call.bare == "groupby_bins":
            labels = coordinates.named(call.run, value, key_of(key), call.site)
            edges = call.first("bins")
            if not is_single(edges):
                known = key if isinstance(key, Op) else labels
                relations.compared(call.run, known, call.flat(edges), "<", call.at(None, edges))
            call.option("labels")
            call.option("right")
        if is_dataset(value) and (name := key_of(key)) in value.items and name is not None:
            entry: Coordinates = {name: Coordinate(value.items[name], Role.INDEX)}
            value = with_coordinates(call, value, {**coordinates_of(call, value), **entry})
    else:
        for dimension, size in by_dimension(call).items():
            require_count(call.run, size, call.at(size))
            value = as_dimension(call, value, dimension)
    return defer(GROUPS, Step(call.name, (value,), {}, call.site))


def _mapped(call: Call) -> Value:
    groups, function = step_of(GROUPS, call.first()), call.first("func")
    assert groups
    result = call.invoke(function, groups.args[:1])
    return with_coordinates(call, result, coordinates.unsure(coordinates_of(call, result)))


def _test(call: Call) -> Value:
    value = call.first()
    call.skip()
    call.option("dim")
    return _reduced(call, "count", value)


def _together(call: Call, arrays: list[Value]) -> Coordinates:
    """Match some arrays by their labels, and return those of a result that may lack any."""
    if any(isinstance(it, Columns) for it in arrays):
        raise NotFollowedError
    for one, other in itertools.combinations(arrays, 2):
        coordinates.align(call.run, one, other, call.site)
    given = [coordinates_of(call, it) for it in arrays]
    return coordinates.unsure(coordinates.merged(call.run, given, call.site))


def _product(call: Call) -> Value:
    """Follow `dot`, `cov` and `corr` of two arrays."""
    pair = [call.first("da_a"), call.first("da_b", "other")]
    known = _together(call, pair)
    call.option("dim")
    call.option("ddof")
    if call.bare == "corr":
        return with_coordinates(call, call.plain(), known)
    left, right = (call.apply("std", [it]) if call.bare == "cov" else it for it in pair)
    return with_coordinates(call, call.binary("multiply", left, right), known)


def _applied(call: Call) -> Value:
    """Follow `apply_ufunc`, which gives a function the bare arrays."""
    function, given = call.first("func"), call.rest()
    known, keywords = _together(call, given), entries_of(call.option("kwargs"))
    for name in ("input_core_dims", "vectorize", "dask", "output_dtypes"):
        call.option(name)
    bare = [
        coordinates.bare(call.run, call.snapshot, it, call.site) if coordinates.is_array(it) else it
        for it in given
    ]
    result = call.invoke(function, bare, {str(key): it for key, it in keywords.items()})
    return call.unknown() if isinstance(result, Columns) else with_coordinates(call, result, known)


_REDUCTIONS = by_name(
    [
        (_reduce("sum"), ".sum .cumsum"),
        (_reduce("mean"), ".mean"),
        (_reduce("median"), ".median .quantile"),
        (_reduce("maximum"), ".max"),
        (_reduce("minimum"), ".min"),
        (_reduce("std"), ".std"),
        (_reduce("var"), ".var"),
        (_reduce("count"), ".count"),
    ]
)
GROUP_METHODS = _REDUCTIONS | by_name([(_reduce("median"), ".first .last"), (_mapped, ".map")])
METHODS = _REDUCTIONS | by_name(
    [
        (_difference, ".diff"),
        (_calculus, ".differentiate .integrate .cumulative_integrate"),
        (_position, ".idxmax .idxmin"),
        (_windows, ".rolling .coarsen .resample .groupby .groupby_bins .weighted"),
        (_product, ".dot"),
        (_test, ".isnull .notnull .any .all .argmax .argmin"),
    ]
)
FUNCTIONS = by_name(
    [(_product, "xarray.dot xarray.cov xarray.corr"), (_applied, "xarray.apply_ufunc")]
)
