"""A syntax tree as text that no comment, docstring, layout or version of Python changes."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from unitsentinel.frontends.python.modules.syntax import DEFS, SCOPES, bound_name, parameters

_FUNCTIONS = (*DEFS, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPED = (*_FUNCTIONS, *_COMPREHENSIONS)
_LAYOUT = ("kind", "type_comment", "type_ignores", "simple")
_REFLECTIVE = frozenset({"locals", "vars", "eval", "exec", "globals"})
"""These reach a variable through its name as text."""
_WORD = re.compile(r"[^\W\d]\w*")
_QUERIED = re.compile(r"@([^\W\d]\w*)")


def children(node: ast.AST) -> list[ast.AST]:
    """Return the nodes in a node, last first. Operators and the like are left out, for speed."""
    nodes: list[ast.AST] = []
    for field in () if isinstance(node, ast.Constant) else _child_fields(node._fields):
        value = getattr(node, field, None)
        if isinstance(value, ast.AST):
            nodes.append(value)
        elif isinstance(value, list):
            nodes += [it for it in reversed(value) if isinstance(it, ast.AST)]
    return nodes


@functools.cache
def _child_fields(fields: tuple[str, ...]) -> list[str]:
    return [it for it in fields[::-1] if it not in ("ctx", "op", "ops", "id", "attr", *_LAYOUT)]


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes and all that are in them, in the order of their fields."""
    pending = list(nodes)[::-1]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def bound_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names that code binds in its own scope."""
    names, outer, pending = set[str](), set[str](), list(nodes)
    while pending:
        match node := pending.pop():
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.alias():
                names.add(bound_name(node))
            case ast.Global() | ast.Nonlocal():
                outer.update(node.names)
            case ast.comprehension():
                pending += [node.iter, *node.ifs]
                continue
            case _ if not isinstance(node, ast.expr):
                names.update(filter(None, (getattr(node, it, None) for it in ("name", "rest"))))
        if not isinstance(node, (*SCOPES, ast.Lambda)):
            pending += children(node)
    return names - outer


def free_uses(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ...]]:
    """Yield each dotted name whose first part no function or comprehension in the code binds.

    A name in a quoted annotation counts, and so does the `@limit` of a pandas query.
    """
    pending = [(it, frozenset[str]()) for it in list(nodes)[::-1]]
    while pending:
        node, bound = pending.pop()
        if names := dotted(node):
            if names[0] not in bound:
                yield names
            continue
        for name in _quoted_names(node):
            if name not in bound:
                yield (name,)
        own, inside = _own_scope(node) if isinstance(node, _SCOPED) else ((), ())
        inner = bound.union(own) if own else bound
        pending += [(it, inner if id(it) in inside else bound) for it in children(node)]
        if isinstance(node, _COMPREHENSIONS):
            pending.append((node.generators[0].iter, bound))


def _own_scope(node: ast.AST) -> tuple[set[str], set[int]]:
    """Return the names that a node binds for itself, and the ids of the children that see them."""
    if isinstance(node, _FUNCTIONS):
        body: Sequence[ast.AST] = node.body if isinstance(node.body, list) else [node.body]
        return {it.arg for it in parameters(node.args)} | bound_in(body), set(map(id, body))
    targets = (it.target for it in getattr(node, "generators", ()))
    return bound_in(targets), set(map(id, children(node)))


def dotted(node: ast.AST) -> tuple[str, ...]:
    """Return the parts of a name such as `np.linalg.norm`, or nothing for any other node."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return (node.id, *names[::-1]) if isinstance(node, ast.Name) else ()


def _quoted_names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return _QUERIED.findall(node.value)
    note = getattr(node, "annotation", None) or getattr(node, "returns", None)
    is_quoted = isinstance(note, ast.Constant) and isinstance(note.value, str)
    return _WORD.findall(str(getattr(note, "value", ""))) if is_quoted else []


def numbered(nodes: Sequence[ast.AST], variables: Iterable[str]) -> dict[str, str]:
    """Return a number for each of the variables that could be renamed, by its first use."""
    candidates, order = set(variables), list[str]()
    for node in walk(nodes):
        if isinstance(node, ast.Name):
            order.append(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            candidates.difference_update(_QUERIED.findall(node.value))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            candidates.difference_update(node.names)
        elif isinstance(node, ast.alias):
            candidates.discard(bound_name(node))
        elif isinstance(node, ast.ClassDef):
            candidates -= {node.name, *bound_in(node.body)}
        elif not isinstance(node, ast.expr | ast.keyword):
            candidates -= {getattr(node, it, None) for it in ("arg", "name", "rest")}
    if not _REFLECTIVE.isdisjoint(order):
        return {}
    used = dict.fromkeys(it for it in order if it in candidates)
    return {name: f"#{at}" for at, name in enumerate(used)}


def text_of(nodes: Sequence[ast.AST], names: Mapping[str, str]) -> str:
    """Write code with other `names` for its variables. A function's own variables get numbers."""
    words: list[str] = []
    pending: list[tuple[object, Mapping[str, str] | None]] = [(list(nodes), names or None)]
    while pending:
        item, renamed = pending.pop()
        if isinstance(item, ast.Name):
            words.append(f"{type(item.ctx).__name__}:{(renamed or {}).get(item.id, item.id)}")
        elif isinstance(item, ast.Constant):
            value = item.value
            words.append(hex(value) if type(value) is int else ascii(value))
        elif isinstance(item, list):
            kept = [it for it in item if not _is_blank(it)]
            words.append(f"[{len(kept)}")
            pending += [(it, renamed) for it in kept[::-1]]
        elif isinstance(item, ast.AST):
            fields = [
                it for it in _fields(item) if it[0] not in _LAYOUT and it[1] not in (None, [])
            ]
            words.append(f"{type(item).__name__}({','.join(name for name, _ in fields)})")
            inner = renamed
            if renamed is None and isinstance(item, DEFS):
                own = bound_in(item.body) - {it.arg for it in parameters(item.args)}
                inner = numbered(item.body, own)
            pending += [(it, inner if key == "body" else renamed) for key, it in fields[::-1]]
        else:
            words.append(ascii(item))
    return " ".join(words)


def _fields(node: ast.AST) -> Iterable[tuple[str, object]]:
    if isinstance(node, ast.JoinedStr):  # Some Pythons add an empty text to an f-string.
        return [("values", [it for it in node.values if getattr(it, "value", None) != ""])]
    return ast.iter_fields(node)


def _is_blank(node: object) -> bool:
    """Docstrings and `pass` do nothing."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)
