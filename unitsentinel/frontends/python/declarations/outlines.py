"""What the source says of a class and of its bases."""

import ast
import functools
from collections.abc import Iterator

import attrs

from unitsentinel.frontends.python.modules.mentions import Mentions, mentions_in
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import (
    Definition,
    External,
    Meaning,
    Scope,
)
from unitsentinel.frontends.python.modules.syntax import (
    DEFS,
    bound_by,
    is_accessor,
    is_stub,
    positional,
    statements,
)

_FINISHERS = {
    "__post_init__": {"dataclasses", "pydantic", "msgspec", "flax", "chex", "equinox"},
    "__attrs_post_init__": {"attrs"},
    "model_post_init": {"pydantic"},
}
CONSTRUCTORS = ("__init__", *_FINISHERS)
PROPERTIES = ("builtins.property", "functools.cached_property")
_FIELD_MAKERS = ("field", "ib", "Field")

_RECORDS = ("dataclass", "define", "frozen", "mutable", "s", "NamedTuple", "BaseModel", "Struct")
_ON_THE_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")
_MOST_ANCESTORS = 200


@attrs.frozen
class Outline:
    ancestry: list[Definition]
    """The class and its bases in the project, in Python's order of lookup."""
    library_bases: list[str]
    """The dotted names of its other bases, and of its decorators."""
    annotated: dict[str, tuple[ast.AnnAssign, Definition]] = attrs.Factory(dict)
    """Each annotated attribute, and the class or method that annotates it."""
    fields: list[str] = attrs.Factory(list)
    """For a dataclass or its like: the parameters of its constructor."""
    methods: list[Definition] = attrs.Factory(list)
    setters: dict[str, Definition] = attrs.Factory(dict)
    """The setter of each property that has one."""

    getters: dict[str, Definition] = attrs.Factory(dict)
    """The getter of each property that is made by a call, as in `property(get_x, set_x)`."""
    keyword_only: set[str] = attrs.Factory(set)
    """The fields that take no position among those parameters."""

    @property
    def positional(self) -> list[str]:
        return [it for it in self.fields if it not in self.keyword_only]

    @property
    def is_tuple(self) -> bool:
        return "typing.NamedTuple" in self.library_bases

    @property
    def is_enum(self) -> bool:
        return any(it.startswith("enum.") for it in self.library_bases)

    @property
    def is_record(self) -> bool:
        """Whether its constructor is made from its annotations, as a dataclass's is."""
        return any(it.rpartition(".")[2] in _RECORDS for it in self.library_bases)

    @property
    def constructor(self) -> Definition | None:
        """Its `__init__`, unless a decorator makes one from the fields in its place."""
        for kind in self.ancestry:
            if isinstance(method := kind.inner.own("__init__"), Definition):
                return method
            pairs = zip(kind.decorators, kind.decorator_nodes, strict=True)
            if any(
                it.rpartition(".")[2] in _RECORDS and _option(node, "init", default=True)
                for it, node in pairs
            ):
                break
        return None

    @property
    def finishers(self) -> list[str]:
        """The names of the methods that its made constructor calls at the end."""
        packages = {it.partition(".")[0] for it in self.library_bases}
        return [name for name, known in _FINISHERS.items() if packages & known]

    def lookup(self, name: str, after: Definition | None = None) -> Meaning | None:
        """Return the class attribute of that name, or with `after` the one that `super()` gives."""
        start = self.ancestry.index(after) + 1 if after and after in self.ancestry else 0
        for kind in self.ancestry[start:]:
            if meaning := kind.inner.own(name):
                return meaning
        return None

    def method(self, name: str, after: Definition | None = None) -> Definition | None:
        meaning = self.lookup(name, after)
        return meaning if isinstance(meaning, Definition) and not meaning.is_class else None


@functools.lru_cache(maxsize=1024)
def outline(kind: Definition) -> Outline:
    ancestry = _linearised(kind, ())
    libraries = [it.name for known in ancestry for it in known.bases if isinstance(it, External)]
    shape = Outline(ancestry, libraries + [it for known in ancestry for it in known.decorators])
    for known in reversed(ancestry):
        # A plain base of a dataclass adds no parameters to its constructor.
        bases = (it for base in _linearised(known, ()) for it in base.bases)
        makers = (*known.decorators, *(it.name for it in bases if isinstance(it, External)))
        is_record = any(it.rpartition(".")[2] in _RECORDS for it in makers)
        by_keyword = any(_option(it, "kw_only") for it in known.decorator_nodes)
        for statement, _ in statements(known.body):
            if isinstance(statement, ast.AnnAssign) and "KW_ONLY" in ast.dump(statement.annotation):
                by_keyword = True
            elif isinstance(statement, ast.Assign):
                _add_property(shape, known.inner, statement)
            elif isinstance(statement, DEFS):
                _add_method(shape, known.inner.define(statement, known.source), statement)
            elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                name = statement.target.id
                shape.annotated[name] = statement, known
                if is_record and name not in shape.fields and _is_parameter(statement):
                    shape.fields.append(name)
                if _option(statement.value, "kw_only", default=by_keyword):
                    shape.keyword_only.add(name)
    return shape


def _linearised(kind: Definition, below: tuple[Definition, ...]) -> list[Definition]:
    """A base that several classes share comes after them all."""
    bases = [it for it in kind.bases if isinstance(it, Definition) and it.is_class]
    bases = [it for it in bases if it not in (kind, *below)][: _MOST_ANCESTORS >> len(below)]
    order = [kind, *(it for base in bases for it in _linearised(base, (*below, kind)))]
    return list(reversed(dict.fromkeys(reversed(order))))


def _is_parameter(statement: ast.AnnAssign) -> bool:
    return _option(statement.value, "init", default=True) and not is_class_variable(statement)


def _option(call: ast.expr | None, name: str, *, default: bool = False) -> bool:
    """Return a flag that is given to `field(...)` or to `dataclass(...)`."""
    keywords = call.keywords if isinstance(call, ast.Call) else ()
    given = (bool(getattr(it.value, "value", default)) for it in keywords if it.arg == name)
    return next(given, default)


def is_class_variable(statement: ast.AnnAssign) -> bool:
    return "ClassVar" in ast.dump(statement.annotation)


def _add_property(shape: Outline, scope: Scope, statement: ast.Assign) -> None:
    call = statement.value
    if isinstance(call, ast.Call) and scope.resolve(call.func) == External(PROPERTIES[0]):
        given = dict(zip(("fget", "fset"), call.args, strict=False))
        given |= {str(it.arg): it.value for it in call.keywords}
        for role, table in (("fget", shape.getters), ("fset", shape.setters)):
            if role in given and isinstance(method := scope.resolve(given[role]), Definition):
                table |= {name: method for name, _ in bound_by(statement)}


def _add_method(
    shape: Outline, method: Definition, node: ast.FunctionDef | ast.AsyncFunctionDef
) -> None:
    shape.methods.append(method)
    if is_accessor(node, ("setter",)):
        shape.setters[node.name] = method
    own = [it.arg for it in positional(node.args)][:1]
    for statement, _ in statements(node.body, deep=True):
        if (
            isinstance(statement, ast.AnnAssign)
            and isinstance(target := statement.target, ast.Attribute)
            and getattr(target.value, "id", None) in own
        ):
            shape.annotated[target.attr] = statement, method


@per_scope
def _families(module: Scope) -> dict[Definition, list[Definition]]:
    families: dict[Definition, list[Definition]] = {}
    for kind in (it for it in module.definitions() if it.is_class):
        for ancestor in outline(kind).ancestry[1:]:
            families.setdefault(ancestor, []).append(kind)
    return families


def subclasses(kind: Definition, seen_from: Scope) -> Iterator[Definition]:
    """Yield those that are defined in the class's own module, or in the one that uses it."""
    for module in dict.fromkeys((kind.scope.module, seen_from.module)):
        yield from _families(module).get(kind, ())


def field_options(node: ast.expr | None, scope: Scope) -> dict[str | None, ast.expr] | None:
    """Return the keywords of `field(...)` or its like, or None for any other expression."""
    maker = scope.resolve(node.func) if isinstance(node, ast.Call) else None
    if not (isinstance(node, ast.Call) and isinstance(maker, External)):
        return None
    if maker.name == "attrs.Factory":
        places = ("factory", "takes_self")
    elif maker.name.rpartition(".")[2] in _FIELD_MAKERS:
        places = ("default", "validator")
    else:
        return None
    options = dict[str | None, ast.expr](zip(places, node.args, strict=False))
    options |= {it.arg: it.value for it in node.keywords}
    if factory := field_options(options.get("default"), scope):
        del options["default"]
    return options | (factory or {})


@functools.lru_cache(maxsize=1024)
def method_mentions(kind: Definition) -> Mentions:
    """Return the mentions in the methods of a class and of its bases."""
    return mentions_in(outline(kind).methods)


def is_property(method: Definition) -> bool:
    return any(it in PROPERTIES for it in method.decorators)


def takes_instance(method: Definition) -> bool:
    """Return whether its first parameter is the object that it is called on."""
    is_unbound = {"builtins.staticmethod", "builtins.classmethod"} & {*method.decorators}
    return method.owner is not None and not is_unbound and method.own_name not in _ON_THE_CLASS


def is_abstract(function: Definition) -> bool:
    """Return whether its body only stands in for the real one, as in an interface."""
    body = [it for it in function.body if not is_stub([it])]
    if len(body) == 1 and isinstance(body[0], ast.Raise):
        return "NotImplemented" in ast.dump(body[0])
    has_dots = any(getattr(getattr(it, "value", None), "value", 0) is ... for it in function.body)
    return not body and (has_dots or "abc.abstractmethod" in function.decorators)
