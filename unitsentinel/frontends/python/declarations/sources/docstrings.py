"""Units in docstrings of the numpydoc, Google and Sphinx styles."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from unitsentinel.frontends.python.declarations.outlines import CONSTRUCTORS
from unitsentinel.frontends.python.declarations.sources.docstring_entries import (
    MAY_STATE_A_UNIT,
    Entry,
    entries_in_prose,
    entries_of,
    line_of,
    results_of,
    summary_of,
)
from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    Described,
    UnitSource,
    makes_object,
    may_be_quantity,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.prose import Stated
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Key,
    Layout,
    Quantity,
    Shaped,
    Spec,
)
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.syntax import bound_by, parameters, statements

_NUMBERS = re.compile(r"float|int|num|scalar|real|double|array|series|tensor|complex", re.I)
_MANY = re.compile(r"numeric|array|series|tensor|list|sequence|tuple|iterable", re.I)
_TABLE = re.compile(r"list|iterable|sequence|tuple|callable|function", re.IGNORECASE)
_NOT_NUMBERS = re.compile(
    r"\bstr|bool|callable|func|dict|mapping|frame|dataset|quantity"
    r"|time(?! ?series)|index|path|point|['\"]",
    re.I,
)
_LABELLED = re.compile(r"(\w+) ([(\[].+[)\]])")
"""A name with its unit, as in `declination (radians)`."""
_OPTIONAL = re.compile(r", (?:optional|default).*")
_HAS_PARTS = re.compile(r"\b(?:dataframe|dict|dictionary|columns)\b", re.I)
_TYPED = re.compile(r"([\w.\[\]]+):")
"""A description that starts with a type, as in `float: The depth`."""


class Docstrings(UnitSource):
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._globals = per_scope(self._of_module)

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        names = {it.arg for it in parameters(function.arguments)}
        specs = self._named(function, "param")
        if function.owner and function.own_name == "__init__":
            specs = self._named(function.owner, "param") | specs
        specs = {name: it for name, it in specs.items() if name in names}
        specs = specs or self._in_prose(function, names)
        result = self._yielded(function) if function.is_generator else self._result(function)
        specs |= {"return": result} if result else {}
        return {} if _is_generic(function, specs.values()) else specs

    def fields(self, kind: Definition) -> Mapping[str, Spec]:
        """The parameters of a class with no `__init__`, such as a dataclass, are its fields."""
        given = {} if kind.inner.binds("__init__") else self._named(kind, "param")
        annotated = (it.target for it in kind.body if isinstance(it, ast.AnnAssign))
        listed = {it.id for it in annotated if isinstance(it, ast.Name)}
        specs = {name: it for name, it in given.items() if name in listed}
        return specs | self._named(kind, "field")

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        """A text under an assignment describes it, as does a module's `Attributes` section."""
        node = statement.node
        if not (isinstance(node, Assignment) and may_be_quantity(node.value)):
            return None
        name = name_in(node.targets[-1] if isinstance(node, ast.Assign) else node.target)
        if (
            name
            and (below := _texts_below(scope).get(node))
            and not makes_object(node.value, scope)
        ):
            whole = str(below.value)
            text, typed = whole.strip().partition("\n\n")[0], _TYPED.match(whole.strip())
            kind = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            if _NOT_NUMBERS.search(f"{kind} {typed[1] if typed else ''}") or _HAS_PARTS.search(
                text
            ):
                return None
            stated = self._texts.description(name, text) or self._texts.bare(name, text)
            if stated:
                line = below.lineno + whole.partition(stated.text)[0].count("\n")
                line = min(line, below.end_lineno or line)
                return self._texts.spec(stated, statement.source, line, scalar=False)
        return None if scope.definition else self._globals(scope).get(name)

    def _of_module(self, module: Scope) -> dict[str, Spec]:
        specs = self._named(module.body(), "field") if module.blocks else {}
        return {name: it for name, it in specs.items() if not module.is_bound_twice(name)}

    def expressions(self, scope: Scope) -> Iterator[Described]:
        """Yield the documented values that the signature has no place for."""
        function = scope.definition
        if function and not function.is_class and entries_of(function):
            yield from self._keywords_read(function)
            if not self._result(function):
                yield from self._results_by_name(function)

    def _in_prose(self, function: Definition, names: Collection[str]) -> dict[str, Spec]:
        """Return the units of parameters that a docstring with no section for them agrees on."""
        entries = [it for it in entries_in_prose(function) if it.name in names]
        specs = [(it.name, spec) for it in entries if (spec := self._spec(function, it))]
        units = Counter(name for name, _ in {(name, spec.unit) for name, spec in specs})
        return {name: spec for name, spec in specs if units[name] == 1}

    def _keywords_read(self, function: Definition) -> Iterator[Described]:
        """Yield each `options["gain"]` and `options.get("gain")` of a documented `**options`."""
        if not (options := function.arguments.kwarg):
            return
        specs = self._named(function, "param")
        reads: Iterator[tuple[Source, ast.expr]] = function.inner.nodes(ast.Subscript, ast.Call)
        for _, node in reads:
            match node:
                case ast.Subscript(ast.Name(options.arg), ast.Constant(str(key))) | ast.Call(
                    ast.Attribute(ast.Name(options.arg), "get" | "pop"),
                    [ast.Constant(str(key)), *_],
                ) if isinstance(spec := specs.get(key), Quantity):
                    yield Described(node, key, spec)

    def _results_by_name(self, function: Definition) -> Iterator[Described]:
        """Yield each variable that is returned under the name of a documented result.

        Any other documented result is doubtful, as it is not known where the code returns it.
        """
        results = [
            (it.name, spec) for it in results_of(function) if (spec := self._spec(function, it))
        ]
        values = [it.value for _, it in function.inner.nodes(ast.Return) if it.value]
        parts = [it for value in values for it in getattr(value, "elts", [value])]
        for name, spec in results if values else ():
            own = [it for it in parts if isinstance(it, ast.Name) and it.id == name]
            if own and results_of(function)[1:]:
                yield from (Described(it, name, spec) for it in own)
            else:
                self._texts.doubt(spec.site, "it is not clear which returned value has it")

    def _named(self, definition: Definition, section: str) -> dict[str, Spec]:
        specs: dict[str, Spec] = {}
        for entry in (it for it in entries_of(definition) if it.section == section):
            if spec := self._spec(definition, entry):
                for name in entry.name.split(","):
                    specs[name.strip("\\*` ").removeprefix(f"{definition.own_name}.")] = spec
        return specs

    def _yielded(self, generator: Definition) -> Spec | None:
        entries = [it for it in entries_of(generator) if it.section == "yield"]
        values = [it.value for _, it in generator.inner.nodes(ast.Yield)]
        if len(entries) != 1 or any(isinstance(it, ast.Tuple | ast.Dict) for it in values):
            return None
        spec = self._spec(generator, entries[0])
        return Shaped(Layout.SEQUENCE, {REST: spec}) if spec else None

    def _by_key(self, function: Definition, entries: Sequence[Entry]) -> Spec | None:
        """Return the spec of a dict whose keys are the names of the documented results."""
        items: dict[Key, Spec] = {
            it.name: spec for it in entries if (spec := self._spec(function, it))
        }
        return Shaped(Layout.NAMED, items) if items else None

    def _result(self, function: Definition) -> Spec | None:
        """Several documented results are a tuple, unless the code returns another shape."""
        if not (entries := results_of(function) or summary_of(function)):
            return None
        exits = (it for it, _ in statements(function.body) if isinstance(it, ast.Return))
        values = [it.value for it in exits if it.value]
        lengths = {len(it.elts) for it in values if isinstance(it, ast.Tuple)}
        if values and all(_has_keys(function, it, entries) for it in values):
            return self._by_key(function, entries)
        if lengths - {len(entries)} or _may_give_a_dict(function, values):
            return None
        if not (values or (function.owner and _is_left_to_subclasses(function))):
            return None
        specs = [self._spec(function, it) for it in entries]
        if specs == [None] and _states_nothing(entries[0]):
            specs = [self._spec(function, it) for it in summary_of(function)]
        if not any(specs) or not entries[1:]:
            return next(filter(None, specs), None)
        if not all(_may_have_length(function, it, len(entries)) for it in values):
            return None
        items: dict[Key, Spec] = {at: it or UNANNOTATED for at, it in enumerate(specs)}
        return Shaped(Layout.SEQUENCE, items)

    def _spec(self, definition: Definition, entry: Entry) -> Quantity | None:
        texts, name, kind = self._texts, entry.name or definition.own_name, entry.type_name
        is_numeric = bool(_NUMBERS.search(kind) or _MANY.search(kind))
        if _NOT_NUMBERS.search(kind) or (kind == "tuple" and " and " in entry.description):
            return None
        if (label := _LABELLED.fullmatch(name)) and (own := texts.bare(label[1], label[2])):
            stated: Stated | None = own
        elif kind and not is_numeric:  # The unit may stand in place of the type: `speed (m/s): …`.
            stated = texts.bare(f"{name} {entry.description}", _OPTIONAL.sub("", kind))
            if not (stated or entry.description):  # So may the description: `d : depth in feet`.
                stated = texts.description(name, kind)
        else:
            stated = texts.description(name, entry.description) or texts.description(name, kind)
            stated = stated or texts.bare(name, entry.description)
        if stated is None:
            return None
        line = line_of(definition, entry, stated.text)
        is_scalar = is_numeric and not _MANY.search(kind)
        return texts.spec(stated, definition.source, line, scalar=is_scalar)


@per_scope
def _texts_below(scope: Scope) -> dict[ast.AST, ast.Constant]:
    """Return the string that stands under each assignment of a global or of a field."""
    holder = scope.definition
    if holder and not (holder.is_class or holder.own_name in CONSTRUCTORS):
        return {}
    return {
        above: below.value
        for _, body in scope.blocks
        for above, below in itertools.pairwise(body)
        if isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
        and isinstance(below.value.value, str)
        and below.lineno - 1 == above.end_lineno
    }


def _states_nothing(result: Entry) -> bool:
    """Return whether a result may be a number, and its description has nothing like a unit."""
    text = f"{result.type_name} {result.description}".replace(",", "")
    return not (_NOT_NUMBERS.search(result.type_name) or MAY_STATE_A_UNIT.search(text))


def _may_have_length(function: Definition, result: ast.expr, length: int) -> bool:
    """Return whether a result is a call or a tuple of this length, there or where it is bound."""
    variable = function.inner.own(result.id) if isinstance(result, ast.Name) else None
    value = variable.value if isinstance(variable, Assigned) else result
    return isinstance(result, ast.Call) or (
        isinstance(value, ast.Tuple | ast.List) and len(value.elts) == length
    )


def _has_keys(function: Definition, result: ast.expr, entries: Sequence[Entry]) -> bool:
    """Return whether a result is a dict that is written out, or filled, with these names."""
    keys = list(result.keys) if isinstance(result, ast.Dict) else []
    variable = function.inner.own(result.id) if isinstance(result, ast.Name) else None
    if isinstance(variable, Assigned) and isinstance(variable.value, ast.Dict):
        stored = (
            target
            for _, statement, is_certain in function.inner.statements()
            if is_certain and isinstance(statement, ast.Assign)
            for target in statement.targets
            if isinstance(target, ast.Subscript) and name_in(target.value) == variable.name
        )
        keys = [*variable.value.keys, *(it.slice for it in stored)]
    written = {it.value for it in keys if isinstance(it, ast.Constant)}
    return all(it.name in written for it in entries)


def _is_left_to_subclasses(method: Definition) -> bool:
    """Return whether it only raises, or is abstract, so that its result is that of overrides."""
    body = method.body[1:]
    return "abc.abstractmethod" in method.decorators or (
        len(body) == 1 and isinstance(body[0], ast.Raise)
    )


def _may_give_a_dict(function: Definition, results: Collection[ast.expr]) -> bool:
    """Return whether a result is a dict that is written out, there or where its name is bound."""
    names = {it.id for it in results if isinstance(it, ast.Name)}
    bound = (
        it.value
        for it, _ in statements(function.body)
        if isinstance(it, Assignment) and any(name in names for name, _ in bound_by(it))
    )
    return any(isinstance(it, ast.Dict | ast.DictComp) for it in (*results, *bound))


def _is_generic(function: Definition, specs: Collection[Spec]) -> bool:
    """Return whether `[-]` means "any unit", as it does in a helper for tables of numbers."""
    parts = (it for spec in specs for it in getattr(spec, "items", {0: spec}).values())
    if not specs or any(it.unit.text != "1" for it in parts if isinstance(it, Quantity)):
        return False
    return any(_TABLE.match(it.type_name) for it in entries_of(function) if it.section == "param")
