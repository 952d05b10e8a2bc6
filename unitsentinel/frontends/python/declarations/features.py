"""The features of a class that are followed. Any other may change what its objects do."""

import ast
import functools
from collections.abc import Iterator

from unitsentinel.frontends.python.declarations.library_types import is_exception
from unitsentinel.frontends.python.declarations.outlines import field_options, outline
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import DEFS, positional, statements

_PLAIN_BASES = frozenset(
    """
    abc.ABC builtins.object builtins.dict builtins.list builtins.set builtins.tuple builtins.str
    builtins.int builtins.float typing.Generic typing.NamedTuple typing.Protocol typing.TypedDict
    enum.Enum enum.IntEnum enum.StrEnum enum.Flag enum.IntFlag msgspec.Struct pydantic.BaseModel
    equinox.Module flax.linen.Module torch.nn.Module torch.utils.data.Dataset threading.Thread
    torch.utils.data.IterableDataset lightning.LightningModule pytorch_lightning.LightningModule
    multiprocessing.Process rclpy.node.Node unittest.TestCase
    """.split()
)
"""These store a field as it is given, and return it as it was stored."""
_INTERFACES = ("collections.abc.", "typing.", "contextlib.Abstract")

_DECORATORS = frozenset(
    """
    attrs.define attrs.frozen attrs.mutable attrs.s attrs.dataclass dataclasses.dataclass
    chex.dataclass flax.struct.dataclass pydantic.dataclasses.dataclass enum.unique
    functools.total_ordering typing.final typing.runtime_checkable
    """.split()
)
_CLASS_OPTIONS = frozenset(
    """
    auto_attribs auto_exc cache_hash eq frozen hash init kw_only match_args order repr slots total
    unsafe_hash weakref_slot
    """.split()
)
_FIELD_OPTIONS = frozenset(
    """
    compare converter default default_factory description eq examples factory frozen hash init
    json_schema_extra kw_only metadata order pytree_node repr static title
    """.split()
)
_BOUNDS = frozenset("ge gt le lt max_length min_length".split())
_VALIDATORS = frozenset(
    f"attrs.validators.{it}" for it in (*_BOUNDS, "instance_of", "optional", "min_len", "max_len")
)
_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor".split()
_SPECIAL_METHODS = frozenset(
    [
        *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")),
        *(
            f"__{name}__"
            for name in """
            init post_init attrs_post_init init_subclass call getattr setattr get set delete
            set_name str repr format rich rich_repr sizeof dir bool hash eq ne lt le gt ge abs neg
            invert pos float int round len contains getitem setitem delitem missing iter next aiter
            anext reversed enter exit aenter aexit array copy deepcopy getstate setstate reduce
            reduce_ex
            """.split()
        ),
    ]
)
"""Each of these is followed where it is called, gives an unknown there, or moves no number."""
_RECORD_PACKAGES = ("attrs", "pydantic")


@functools.lru_cache(maxsize=1024)
def unfollowed_feature(kind: Definition) -> At | None:
    """Return where a class or one of its bases first uses a feature that is not followed."""
    for known in outline(kind).ancestry:
        for node in (*_in_header(known), *_in_body(known)):
            return At(known.source, node)
    return None


def _in_header(kind: Definition) -> Iterator[ast.AST]:
    """Yield the bases, decorators, metaclass and options that are not followed."""
    assert isinstance(kind.node, ast.ClassDef)
    for node, base in zip(kind.node.bases, kind.bases, strict=True):
        if not _is_followed_base(base):
            yield node
    for node, name in zip(kind.decorator_nodes, kind.decorators, strict=True):
        if not name:
            if not _returns_its_class(kind.scope.resolve(getattr(node, "func", node))):
                yield node
        elif name not in _DECORATORS:
            yield node
        elif isinstance(node, ast.Call):
            yield from node.args
            yield from (it for it in node.keywords if it.arg not in _CLASS_OPTIONS)
    has_hook = outline(kind).method("__init_subclass__", after=kind)
    for word in kind.node.keywords:
        if word.arg == "metaclass":
            if not _is_plain_metaclass(kind.scope.resolve(word.value)):
                yield word
        elif not (has_hook or word.arg in _CLASS_OPTIONS):
            yield word


def _is_followed_base(base: Meaning | None) -> bool:
    if isinstance(base, External):
        name = base.name
        return name in _PLAIN_BASES or name.startswith(_INTERFACES) or is_exception(name)
    return isinstance(base, Definition) and base.is_class


def _returns_its_class(decorator: Meaning | None) -> bool:
    """Return whether a decorator of the project's can only give back what it is given."""
    if not isinstance(decorator, Definition) or decorator.is_class:
        return False
    scope, given = decorator.inner, [it.arg for it in positional(decorator.arguments)[:1]]
    results = [it.value for it, _ in statements(decorator.body) if isinstance(it, ast.Return)]
    names = [getattr(it, "id", "") for it in results]
    return bool(names) and all(
        not scope.is_bound_twice(it) and (it in given or _returns_its_class(scope.own(it)))
        for it in names
    )


def _is_plain_metaclass(meaning: Meaning | None) -> bool:
    if isinstance(meaning, Definition):
        has_hooks = any(it.own_name.startswith("__") for it in outline(meaning).methods)
        return not has_hooks and all(map(_is_plain_metaclass, meaning.bases))
    return meaning in (External("abc.ABCMeta"), External("builtins.type"))


def _in_body(kind: Definition) -> Iterator[ast.AST]:
    """Yield the special methods, hooks and options of fields that are not followed."""
    for statement, _ in statements(kind.body):
        if isinstance(statement, DEFS):
            name = statement.name
            if name.startswith("__") and name.endswith("__") and name not in _SPECIAL_METHODS:
                yield statement
            yield from (it for it in statement.decorator_list if _is_hook(it, kind.inner))
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for option, node in (field_options(statement.value, kind.inner) or {}).items():
                if not _is_followed_option(option, node, kind.inner):
                    yield node


def _is_hook(decorator: ast.expr, scope: Scope) -> bool:
    """Return whether it has a record call the method, as `@length.validator` does."""
    head: ast.expr = getattr(decorator, "func", decorator)
    if isinstance(meaning := scope.resolve(head), External):
        package, _, name = meaning.name.partition(".")
        return package in _RECORD_PACKAGES and name != "computed_field"
    field = scope.resolve(head.value) if isinstance(head, ast.Attribute) else None
    return isinstance(field, Assigned) and field_options(field.value, field.scope) is not None


def _is_followed_option(name: str | None, node: ast.expr, scope: Scope) -> bool:
    if name in _BOUNDS or name == "validator":
        return _is_plain_check(node, scope)
    return name in _FIELD_OPTIONS


def _is_plain_check(node: ast.expr, scope: Scope) -> bool:
    """Return whether a bound or a validator is made of bare numbers and types alone."""
    match node:
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return True
        case ast.List(parts) | ast.Tuple(parts):
            return all(_is_plain_check(it, scope) for it in parts)
        case ast.Call(head, parts, []):
            maker = scope.resolve(head)
            is_known = isinstance(maker, External) and maker.name in _VALIDATORS
            return is_known and all(_is_plain_check(it, scope) for it in parts)
    meaning = scope.resolve(node)
    if isinstance(meaning, External):
        return meaning.name.startswith(("builtins.", "numpy."))
    return isinstance(meaning, Definition) and meaning.is_class
