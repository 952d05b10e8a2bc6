"""The validators of a record, which may change the values of its fields."""

import ast
import functools
from collections.abc import Iterator
from typing import NamedTuple

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.fingerprints.text import walk
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, External, Scope

_OF_FIELDS = ("pydantic.field_validator", "pydantic.validator")
_OF_THE_WHOLE = "pydantic.model_validator"
_CONVERTING = frozenset(
    """
    PlainSerializer StringConstraints converter field_serializer model_serializer computed_field
    exclude to_lower to_upper strip_whitespace str_to_lower str_to_upper str_strip_whitespace
    on_setattr InitVar validate_default validate_assignment use_enum_values
    """.split()
)
"""What lets a library change the value of a field, besides anything that is called a validator."""


class Validators(NamedTuple):
    of_fields: list[tuple[list[object], Definition]]
    """In the order in which they run, each with the names of its fields."""
    of_the_whole: list[Definition]
    are_followed: bool
    """False if the class has anything else that may change a field."""


@functools.lru_cache(maxsize=256)
def validators_of(kind: Definition) -> Validators:
    shape, known = outline(kind), set[ast.AST]()
    of_fields, of_the_whole = [], []
    for method in shape.methods:
        for name, call in zip(method.decorators, method.decorator_nodes, strict=True):
            if not isinstance(call, ast.Call):
                continue
            options = {it.arg: getattr(it.value, "value", None) for it in call.keywords}
            fields: list[object] = [it.value for it in call.args if isinstance(it, ast.Constant)]
            is_plain = len(fields) == len(call.args) and options in ({}, {"mode": "after"})
            is_current = shape.method(method.own_name) is method
            if name in _OF_FIELDS and is_plain and is_current and len(method.arguments.args) == 2:
                of_fields.append((fields, method))
            elif name == _OF_THE_WHOLE and is_plain and is_current and options:
                of_the_whole.append(method)
            else:
                continue
            known.add(call.func)
    nodes = (it for base in shape.ancestry for it in through_aliases(base.node, base.scope))
    is_followed = not any(_may_convert(*it) for it in nodes if it[0] not in known)
    keywords = (
        it for base in shape.ancestry for it in walk([base.node]) if isinstance(it, ast.keyword)
    )
    aliases = {getattr(it.value, "value", None) for it in keywords if str(it.arg).endswith("alias")}
    return Validators(of_fields, of_the_whole, is_followed and aliases.isdisjoint(shape.fields))


def through_aliases(code: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    """Yield the nodes of some code, and those of the type aliases and constants that it names."""
    pending, seen = [(code, scope)], set[Assigned]()
    for tree, home in pending:
        for node in walk([tree]):
            yield node, home
            alias = home.dotted(node) if isinstance(node, ast.Name | ast.Attribute) else None
            if isinstance(alias, Assigned) and alias.value and alias not in seen:
                seen.add(alias)
                pending.append((alias.value, alias.scope))


def _may_convert(node: ast.AST, scope: Scope) -> bool:
    meaning = scope.resolve(node) if isinstance(node, ast.Name | ast.Attribute) else None
    name = meaning.name.rpartition(".")[2] if isinstance(meaning, External) else ""
    words = (name, *(getattr(node, it, None) for it in ("id", "attr", "arg", "value")))
    return name.lower().endswith("validator") or any(
        it in _CONVERTING for it in words if isinstance(it, str)
    )
