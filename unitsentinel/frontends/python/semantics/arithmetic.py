"""Python's operators, on values that may be references or objects."""

import ast
from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    Choice,
    Columns,
    Instance,
    Lazy,
    Method,
    Ref,
    Text,
    Value,
    has_layout,
    is_inferred,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes, combining, labels, operators, relations
from unitsentinel.frontends.python.semantics.arrays import library_at
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.handing_out import hand_out
from unitsentinel.frontends.python.semantics.iteration import element, iterated, listed
from unitsentinel.frontends.python.semantics.picking import check_index
from unitsentinel.frontends.python.semantics.storing import write_array
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    is_conversion,
    unmodelled_call,
)
from unitsentinel.frontends.python.summaries.ledger import Blind
from unitsentinel.ir.values import Number, Op, Unknown

_DUNDERS = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floor-divide": "floordiv",
    "remainder": "mod",
    "power": "pow",
}
_NOT_IMPLEMENTED = External("builtins.NotImplemented")
RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
_MIRRORED = {"<": ">", "<=": ">=", "==": "==", "!=": "==", ">=": "<=", ">": "<"}


def operated(frame: Frame, operation: str, left: Value, right: Value, site: At) -> Value:
    """Return `left` and `right` combined by a binary operator."""
    run = frame.run
    if _may_raise(operation, left, right):
        run.heap.journal.may_raise(is_numeric=True)
    if type(left) in (Op, Number) and type(right) in (Op, Number):
        return operators.binary(run, operation, left, right, site)
    if raises((left, right)) and not run.stack[1:]:
        _require_no_quantity(run, (left, right), site)
    if isinstance(left, Choice):
        return for_each(run, left, lambda it: operated(frame, operation, it, right, site), site)
    if isinstance(right, Choice):
        return for_each(run, right, lambda it: operated(frame, operation, left, it, site), site)
    if isinstance(left, Text):
        classes.as_text(frame, right, site)
        hand_out(run, [right], site)
    if isinstance(left, Instance) or isinstance(right, Instance):
        name = _DUNDERS.get(operation, operation)
        result = classes.call_special(frame, left, f"__{name}__", [right], site)
        if result is None or _may_defer(result, left, right, f"__r{name}__"):
            reflected = classes.call_special(frame, right, f"__r{name}__", [left], site)
            result = (
                run.join([result, reflected], site) if result and reflected else result or reflected
            )
        return result or (
            Text() if isinstance(left, Text) else unmodelled_call(frame, (left, right), site)
        )
    # The keys of a dict take part in the operations of sets.
    left, right = (
        iterated(frame, it, site) if isinstance(it, Lazy) else it for it in (left, right)
    )
    one, other = run.heap.content(left, site), run.heap.content(right, site)
    if operation == "add" and any(has_layout(it, Layout.SEQUENCE) for it in (one, other)):
        # The sum of a list and something unknown may be a list that shares the first one's arrays.
        held = [entry for it in (one, other) for entry in getattr(it, "items", {}).values()]
        unknown = [it for it in (one, other) if isinstance(it, Unknown)]
        if unknown and any(isinstance(it, Ref | Instance) for it in held):
            return run.heap.allocate(some(run.join([*held, *unknown], site)))
    if (container := combining.of_containers(run, operation, one, other, site)) is not None:
        return run.heap.allocate(container)
    snapshot = run.snapshot(site)
    loaded = snapshot.load(left), snapshot.load(right)
    return snapshot.fresh(_keeping_shape(operators.binary(run, operation, *loaded, site), loaded))


def _require_no_quantity(run: Run, operands: Sequence[Value], site: At) -> None:
    """Code is seldom written to raise, so a store to the other operand may have been missed."""
    contents = [run.heap.content(it, site) for it in operands]
    if any(map(has_measure, contents)):
        run.count(Unknown(Reason.NO_VALUE, site))


def _may_defer(result: Value, left: Value, right: Value, reflected: str) -> bool:
    """Return whether the right operand's method may give the result, though the left has one."""
    if not (isinstance(left, Instance) and isinstance(right, Instance)):
        return False
    own, theirs = outline(left.kind), outline(right.kind)
    goes_first = left.kind in theirs.ancestry and own.lookup(reflected) is not theirs.lookup(
        reflected
    )
    options = result.options if isinstance(result, Choice) else (result,)
    return goes_first or (left.kind is not right.kind and _NOT_IMPLEMENTED in options)


def _may_raise(operation: str, left: Value, right: Value) -> bool:
    """Scaling or shifting by a literal does not, so a handler never sees it half done."""
    if isinstance(right, Number):
        return not (right.value and isinstance(left, Op | Number | Ref))
    is_mild = operation in ("add", "subtract", "multiply") and isinstance(right, Op | Ref)
    return not (is_mild and isinstance(left, Number))


def _keeping_shape(result: Value, operands: Sequence[Value]) -> Value:
    shapes = [it.shape for it in operands if isinstance(it, Number) and it.shape is not None]
    if shapes and isinstance(result, Number):
        return attrs.evolve(result, shape=max(shapes, key=len))
    if shapes and isinstance(result, Op):
        result.scalar = False
    return result


def updated(frame: Frame, operation: str, target: Value, other: Value, site: At) -> Value:
    """Follow `target op= other`, and return what the target is then bound to."""
    run = frame.run
    if isinstance(target, Choice):
        return for_each(run, target, lambda it: updated(frame, operation, it, other, site), site)
    name = f"__i{_DUNDERS.get(operation, operation)}__"
    if result := classes.call_special(frame, target, name, [other], site):
        return result
    if isinstance(target, Method) and (is_conversion(other) or holds_quantity(run, other, site)):
        run.upset[Blind.SCALED_IN_PLACE.cell(target.name)] = site
    if not isinstance(target, Ref) or _is_rebound(run, target, site):
        return operated(frame, operation, target, other, site)
    content = run.heap.content(target, site)
    if has_layout(content, Layout.SEQUENCE) and operation == "add":
        other = listed(frame, other, site).map(lambda it: admitted(frame, target, it, site))
    result = operated(frame, operation, target, other, site)
    new = run.heap.content(result, site)
    if (
        isinstance(content, Columns)
        and content.is_container
        and getattr(new, "is_container", False)
    ):
        run.heap.write(target.location, CONTENT, new, site)
    elif target.location.is_array or isinstance(content, Columns):
        write_array(run, target, run.load(result, site), site)
    elif new is not BOTTOM:
        # A number is bound afresh, and an array changes for all its names. It may be either.
        changed = run.heap.view([target.location])
        run.heap.write(changed, CONTENT, new, site, Unknown(Reason.MAY_BE_SHARED, site))
        return Ref(changed)
    return target


def _is_rebound(run: Run, target: Ref, site: At) -> bool:
    """polars has no operators that work in place. A computed value may be an array of numpy's."""
    content = run.heap.content(target, site)
    is_given = isinstance(content, Op) and content.operation is None
    return is_given and library_at(run, target, site) == "polars"


def negated(frame: Frame, value: Value, site: At) -> Value:
    if result := classes.call_special(frame, value, "__neg__", [], site):
        return result
    snapshot = frame.run.snapshot(site)
    return snapshot.fresh(operators.negated(frame.run, snapshot.load(value), site))


def compared(frame: Frame, left: Value, right: Value, relation: str, site: At) -> Value:
    run = frame.run
    if isinstance(left, Instance) or isinstance(right, Instance):
        result = classes.call_special(frame, left, f"__{RELATIONS[relation]}__", [right], site)
        mirrored = f"__{RELATIONS[_MIRRORED[relation]]}__"
        if result := result or classes.call_special(frame, right, mirrored, [left], site):
            return result
        # `total_ordering` makes the missing orders of whichever one the class has.
        for name in ("lt", "le", "gt", "ge") if relation not in ("==", "!=") else ():
            if result := classes.call_special(frame, left, f"__{name}__", [right], site):
                return result
        if isinstance(left, Instance) and isinstance(right, Instance):
            return _compared_fields(frame, left, right, relation, site)
    elif holds_objects(run, left, site) and holds_objects(run, right, site):
        return _compared_entries(frame, left, right, relation, site)
    snapshot = run.snapshot(site)
    loaded = snapshot.load(left), snapshot.load(right)
    operators.align(run, *loaded, site)
    return snapshot.fresh(relations.compared(run, *loaded, relation, site))


def holds_objects(run: Run, value: Value, site: At) -> bool:
    """Return whether it is one of the project's objects, or a list or a tuple that has one."""
    content = run.heap.content(value, site)
    entries = content.items.values() if isinstance(content, Columns) else [content]
    return any(isinstance(it, Instance) for it in entries)


def _compared_fields(
    frame: Frame, left: Instance, right: Instance, relation: str, site: At
) -> Value:
    """Records of one class and named tuples go field by field, and other objects by identity."""
    run, kinds = frame.run, (left.kind, right.kind)
    is_alike = left.kind is right.kind or all(outline(it).is_tuple for it in kinds)
    if is_alike and kinds not in run.comparing:  # A record may hold another of its class.
        run.comparing.append(kinds)
        one, other = (
            sequence(
                run.heap.read(it.location, name, site)
                for name in _compared_names(it.kind, relation)
            )
            for it in (left, right)
        )
        _compared_entries(frame, one, other, relation, site)
        run.comparing.pop()
    return relations.condition(run, site)


def _compared_names(kind: Definition, relation: str) -> list[str]:
    """Return the fields of a record, but for those with an option such as `compare=False`."""
    options = ("compare", "eq") if relation in ("==", "!=") else ("compare", "eq", "order")
    is_left_out: dict[str, bool] = {}
    for node in (it for base in reversed(outline(kind).ancestry) for it in base.body):
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            given = node.value.keywords if isinstance(node.value, ast.Call) else []
            is_left_out[node.target.id] = any(
                it.arg in options and getattr(it.value, "value", None) is False for it in given
            )
    return [it for it in outline(kind).fields if not is_left_out.get(it)]


def _compared_entries(frame: Frame, left: Value, right: Value, relation: str, site: At) -> Value:
    """Two lists or tuples are compared entry by entry, as the methods of each entry say."""
    run = frame.run
    sides = [run.heap.content(it, site) for it in (left, right)]
    ones, others = (it.positions if isinstance(it, Columns) else None for it in sides)
    if ones is None or others is None:
        ones, others = ([run.table.element(it, site)] for it in sides)
    for pair in zip(ones, others, strict=False):
        compared(frame, *pair, relation, site)
    return relations.condition(run, site)


def contains(frame: Frame, container: Value, member: Value, site: At) -> Value:
    """Follow `member in container`, which compares the member with each entry or key."""
    run = frame.run
    if result := classes.call_special(frame, container, "__contains__", [member], site):
        return result
    loaded = run.load(member, site)
    content = run.heap.content(container, site)
    if (
        isinstance(content, Op)
        and content.library == "pandas"
        and not labels.is_index(run, content)
    ):
        labels.look_up(run, content, loaded, site)  # A series is searched by its labels.
        return relations.condition(run, site)
    is_named = isinstance(content, Columns) and content.layout is Layout.NAMED
    if is_named and (
        getattr(content, "may_be_row", False) or isinstance(loaded, Columns | Instance)
    ):
        check_index(run, content, loaded, site)
        return relations.condition(run, site)
    among = run.load(element(frame, container, site), site)
    if isinstance(among, Instance) or isinstance(member, Instance):
        compared(frame, among, member, "==", site)
    if (
        (holds_quantity(run, loaded, site) or (isinstance(loaded, Op) and has_measure(among)))
        and isinstance(among, Op | Columns | Unknown)
        and not is_inferred(among)
    ):
        return relations.compared(run, loaded, among, "==", site)
    return relations.condition(run, site)
