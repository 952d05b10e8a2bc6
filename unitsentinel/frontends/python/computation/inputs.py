"""The values that a function is given, with the forms that their annotations state."""

import ast
import contextlib

import attrs

from unitsentinel.frontends.python.computation import logic
from unitsentinel.frontends.python.computation.entries import new_input
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.functions import default
from unitsentinel.frontends.python.computation.objects import (
    ENUMS,
    field_default,
    finish,
    forget_state,
    has_base,
    is_plain,
    member,
    validated,
)
from unitsentinel.frontends.python.computation.opaque import frozen, unfollowed
from unitsentinel.frontends.python.computation.validators import through_aliases
from unitsentinel.frontends.python.computation.values import Function, Record, Shape, Value
from unitsentinel.frontends.python.declarations.library_types import MAPPINGS, SEQUENCES
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, External, Scope
from unitsentinel.frontends.python.modules.size import has_too_many_tokens
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import defaults, positional
from unitsentinel.ir.expressions import Expr, Form, Path, Sort

_DEEPEST = 6
_WRAPPERS = ("Annotated", "Optional", "Final", "Required", "NotRequired")
_FORMS = {
    **dict.fromkeys(
        "int float float32 float64 Real PositiveInt PositiveFloat".split(),
        (Form.SCALAR, Sort.NUMBER),
    ),
    **dict.fromkeys(
        "NonNegativeInt NonNegativeFloat FiniteFloat confloat conint".split(),
        (Form.SCALAR, Sort.NUMBER),
    ),
    **dict.fromkeys(
        "str Literal datetime date timedelta Timestamp Timedelta".split(), (Form.SCALAR, Sort.OTHER)
    ),
    **dict.fromkeys("AwareDatetime NaiveDatetime UUID".split(), (Form.SCALAR, Sort.OTHER)),
    **dict.fromkeys((*SEQUENCES, "tuple", "Tuple"), (Form.SEQUENCE, Sort.OTHER)),
    **dict.fromkeys(("numpy.ndarray", "numpy.NDArray", "numpy.array"), (Form.ARRAY, Sort.OTHER)),
    "bool": (Form.SCALAR, Sort.FLAG),
    "pandas.Series": (Form.SERIES, Sort.OTHER),
    "torch.Tensor": (Form.TENSOR, Sort.NUMBER),
}


def type_of(node: ast.expr | None, scope: Scope, depth: int = 2 * _DEEPEST) -> str | Definition:
    """Return the class that an annotation names, without its units and its None."""
    if node is None or not depth:
        return ""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        if has_too_many_tokens([node.value]):
            return ""
        with contextlib.suppress(SyntaxError, ValueError):
            return type_of(ast.parse(node.value, mode="eval").body, scope, depth - 1)
    head = node.value if isinstance(node, ast.Subscript) else getattr(node, "func", node)
    meaning = scope.resolve(head)
    name = meaning.name if isinstance(meaning, External) else ""
    last, given = name.rpartition(".")[2], getattr(node, "slice", None)
    options = (
        [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(given, "elts", [given])
    )
    if last in _WRAPPERS:
        return type_of(options[0], scope, depth - 1)
    if last == "Union" or isinstance(node, ast.BinOp):
        kinds = {
            type_of(it, scope, depth - 1) for it in options if getattr(it, "value", 0) is not None
        }
        return "float" if kinds == {"int", "float"} else kinds.pop() if len(kinds) == 1 else ""
    if isinstance(meaning, Assigned):
        return type_of(meaning.value, meaning.scope, depth - 1)
    if isinstance(meaning, Definition):
        return meaning if meaning.is_class else ""
    return last if last in _FORMS or last in MAPPINGS else f"{name.partition('.')[0]}.{last}"


def received(frame: Frame, path: Path, kind: str | Definition, site: At) -> Value:
    """Return an input of some type."""
    if isinstance(kind, Definition) and has_base(kind, *ENUMS):
        return member(frame, kind, frozen(frame, received(frame, path, "str", site), site), site)
    if isinstance(kind, Definition) and has_base(kind, "TypedDict"):
        kind = "dict"
    form, sort = _FORMS.get(str(kind), (Form.UNKNOWN, Sort.OTHER))
    whole = new_input(frame, path, form, site, sort)
    whole.is_float = str(kind).startswith("float")
    if kind in ("pandas.DataFrame", "pandas.Series"):
        frame.reading.labelled.append(path)
    if len(path) == 1:
        is_typed = isinstance(kind, str) and form is Form.UNKNOWN
        frame.reading.inputs.append(frame.make.held(whole, str(kind) if is_typed else ""))
    if isinstance(kind, Definition):
        return _object(frame, whole, kind, site) if len(path) < _DEEPEST else whole
    if kind == "pandas.DataFrame" or kind in MAPPINGS:
        return frame.memory.new(Record(Shape.DICT if kind in MAPPINGS else Shape.TABLE, {}, whole))
    count = 0
    while (*path, count) in frame.reading.measured:
        count += 1
    if count and form is Form.SEQUENCE:
        entries = [new_input(frame, (*path, at), Form.SCALAR, site) for at in range(count)]
        return frame.new_list(entries)
    if count:
        return frame.memory.new(Record(Shape.MATRIX, {}, whole))
    return whole


def _object(frame: Frame, whole: Expr, kind: Definition, site: At) -> Value:
    shape, path = outline(kind), whole.detail
    if not is_plain(kind):
        return unfollowed(frame, frame.reading.fingerprint(kind), [whole], kind.site)
    instance = frame.memory.new(Record(Shape.OBJECT, {}, whole, kind=kind))
    if constructor := shape.constructor:
        formal, function = constructor.arguments, Function(constructor, bound=(instance,))
        given = Arguments()
        for it in (*positional(formal)[1:], *formal.kwonlyargs):
            value = received(
                frame,
                (*path, it.arg),
                type_of(it.annotation, constructor.scope),
                At(constructor.source, it),
            )
            fallback = default(frame, function, it.arg) if it.arg in defaults(formal) else None
            given.keywords[it.arg] = _or_default(
                frame,
                value,
                value,
                fallback,
                site,
                may_be_none=_allows_none(it.annotation, constructor.scope),
            )
        frame.reading.follower.call(frame, function, given, site)
    elif shape.is_record:
        fields = {it: _field(frame, kind, (*path, it), it) for it in shape.fields}
        finish(frame, instance, kind, fields, site)
    forget_state(frame, instance, site)
    return instance


def _field(frame: Frame, kind: Definition, path: Path, name: str) -> Value:
    statement, owner = outline(kind).annotated[name]
    site, fallback = At(owner.source, statement), field_default(frame, kind, name)
    given = received(frame, path, type_of(statement.annotation, owner.scope), site)
    may_be_none = _allows_none(statement.annotation, owner.scope)
    if isinstance(given, Expr) and given.form is Form.SCALAR:
        given.is_required = fallback is None and not may_be_none
    value = validated(frame, kind, name, given, site)
    return _or_default(frame, given, value, fallback, site, may_be_none=may_be_none)


def _allows_none(annotation: ast.expr | None, scope: Scope) -> bool:
    if annotation is None or isinstance(annotation, ast.Constant):
        return True
    return any(
        getattr(it, "value", 0) is None
        or "Optional" in (getattr(it, "id", 0), getattr(it, "attr", 0))
        for it, _ in through_aliases(annotation, scope)
    )


def _or_default(
    frame: Frame, given: Value, value: Value, fallback: Value | None, site: At, *, may_be_none: bool
) -> Value:
    """Return `value`, or the default where the input is left out.

    A table has one way to lack a number. A request that may also send None has two, and only
    leaving the field out gives its default.
    """
    if fallback is None or (value is given and isinstance(fallback, Expr) and fallback.is_none):
        return value
    source, kept, otherwise = (frozen(frame, it, site) for it in (given, value, fallback))
    test = "missing" if source.form is Form.SCALAR and not may_be_none else "absent"
    is_left_out = frame.make.new(test, (source,), site, (), Form.SCALAR, Sort.FLAG)
    return attrs.evolve(
        logic.choose(frame.make, is_left_out, otherwise, kept, site), form=kept.form
    )
