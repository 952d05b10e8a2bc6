"""Units in docstrings of the numpydoc, Google and Sphinx styles."""

import ast
import functools
import inspect
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
import docstring_parser

from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    Described,
    UnitSource,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.prose import Stated
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.sources.vocabulary import words_of
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Key,
    Layout,
    Quantity,
    Shaped,
    Spec,
)
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import Source
from unitsentinel.frontends.python.modules.syntax import bound_by, parameters, statements

LONGEST_DOCSTRING = 100_000
_LONGEST_PROSE = 2000

_MAY_STATE_A_UNIT = re.compile(r"[\[(]|\bin\s|unit|less", re.I)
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
_OWN_LINE = re.compile(r"^[ \t*-]*`*(\w+)`*(?: ?:| --?) +(\S.*)$", re.M)
_BEFORE_BRACKETS = re.compile(r"(?:^|(?<=[\s,]))`*(\w+)`* (\([^()\n]+\)|\[[^\[\]\n]+\])(?![*/^])")
_BEFORE_IN = re.compile(r"(?<=[\s,])`*(\w+)`* (?:is )?(in [^\s,;]+)(?=[.,;]?$|[,;] | and )", re.M)
_INDENTED_FIELD = re.compile(r"^[ \t]+(?=:(?:param|type|returns?|rtype|ivar)[ :])", re.M)
_NAME_AS_FIELD = re.compile(r"^([ \t]+):(?!(?:returns?|rtype|raises|yields?):)(\w+):(?= )", re.M)
"""An entry that is written as `:name: description` under a heading such as `Attributes:`."""
_KEYWORDS = re.compile(r"^( *)(?:Keyword Arg(?:ument)?s|Kwargs):$", re.M)
_FIELD_SECTIONS = ("attribute", "ivar", "cvar", "var")
_GIVES = re.compile(r"(?:returns?|calculates?|computes?|gets?|estimates?)\b", re.I)
_INPUTS_FOLLOW = re.compile(r",? (?:from|given|for|using) ")
_TITLE = re.compile(
    r"(?!\w*(?:onvert|et|heck|lot)s?\b)[A-Z][a-z]*(?: [\w'-]+){0,5},? \[[^\[\]]+\]\.?"
)
"""A summary that only names a quantity, as `Air density [kg/m3].` does."""
_NOUN_IN = re.compile(r"(?!Convert)[A-Z][a-z]+(?: \w+){0,2} in \S+")
"""The start of a summary such as `Power in kW, for a speed in m/s.`"""
_TAKES = re.compile(r"\b(?:given|from|for|at|using|with|into|to|if|when|and)\b", re.I)


@attrs.frozen
class _Entry:
    """One parameter, field or result, as a docstring describes it."""

    section: str
    name: str
    type_name: str
    description: str


class Docstrings(UnitSource):
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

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

    def expressions(self, scope: Scope) -> Iterator[Described]:
        """Yield the documented values that the signature has no place for."""
        function = scope.definition
        if function and not function.is_class and _entries(function):
            yield from self._keywords_read(function)
            if not self._result(function):
                yield from self._results_by_name(function)

    def _in_prose(self, function: Definition, names: Collection[str]) -> dict[str, Spec]:
        """Read `flow (m3/s)` and `flow: in m3/s` in a docstring with no section of parameters."""
        node = _docstring(function)
        text = str(node.value) if node else ""
        if len(text) > _LONGEST_PROSE or any(it.section == "param" for it in _entries(function)):
            return {}
        entries = [
            _Entry("param", it[1], "", it[2])
            for pattern in (_OWN_LINE, _BEFORE_BRACKETS, _BEFORE_IN)
            for it in pattern.finditer(text)
            if it[1] in names
        ]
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
            (it.name, spec) for it in _results(function) if (spec := self._spec(function, it))
        ]
        values = [it.value for _, it in function.inner.nodes(ast.Return) if it.value]
        parts = [it for value in values for it in getattr(value, "elts", [value])]
        for name, spec in results if values else ():
            own = [it for it in parts if isinstance(it, ast.Name) and it.id == name]
            if own and _results(function)[1:]:
                yield from (Described(it, name, spec) for it in own)
            else:
                self._texts.doubt(spec.site, "it is not clear which returned value has it")

    def _named(self, definition: Definition, section: str) -> dict[str, Spec]:
        specs: dict[str, Spec] = {}
        for entry in (it for it in _entries(definition) if it.section == section):
            if spec := self._spec(definition, entry):
                for name in entry.name.split(","):
                    specs[name.strip("\\*` ").removeprefix(f"{definition.own_name}.")] = spec
        return specs

    def _yielded(self, generator: Definition) -> Spec | None:
        entries = [it for it in _entries(generator) if it.section == "yield"]
        values = [it.value for _, it in generator.inner.nodes(ast.Yield)]
        if len(entries) != 1 or any(isinstance(it, ast.Tuple | ast.Dict) for it in values):
            return None
        spec = self._spec(generator, entries[0])
        return Shaped(Layout.SEQUENCE, {REST: spec}) if spec else None

    def _by_key(self, function: Definition, entries: Sequence[_Entry]) -> Spec | None:
        """Return the spec of a dict whose keys are the names of the documented results."""
        items: dict[Key, Spec] = {
            it.name: spec for it in entries if (spec := self._spec(function, it))
        }
        return Shaped(Layout.NAMED, items) if items else None

    def _result(self, function: Definition) -> Spec | None:
        """Several documented results are a tuple, unless the code returns another shape."""
        if not (entries := _results(function) or _summary(function)):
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
            specs = [self._spec(function, it) for it in _summary(function)]
        if not any(specs) or not entries[1:]:
            return next(filter(None, specs), None)
        if not all(_may_have_length(function, it, len(entries)) for it in values):
            return None
        items: dict[Key, Spec] = {at: it or UNANNOTATED for at, it in enumerate(specs)}
        return Shaped(Layout.SEQUENCE, items)

    def _spec(self, definition: Definition, entry: _Entry) -> Quantity | None:
        texts, name, kind = self._texts, entry.name or definition.own_name, entry.type_name
        is_numeric = bool(_NUMBERS.search(kind) or _MANY.search(kind))
        if _NOT_NUMBERS.search(kind) or (kind == "tuple" and " and " in entry.description):
            return None
        if (label := _LABELLED.fullmatch(name)) and (own := texts.bare(label[1], label[2])):
            stated: Stated | None = own
        elif kind and not is_numeric:  # The unit may stand in place of the type: `speed (m/s): …`.
            stated = texts.bare(f"{name} {entry.description}", kind)
        else:
            stated = texts.description(name, entry.description) or texts.description(name, kind)
            stated = stated or texts.bare(name, entry.description)
        if stated is None:
            return None
        line = _line_of(definition, entry, stated.text)
        is_scalar = is_numeric and not _MANY.search(kind)
        return texts.spec(stated, definition.source, line, scalar=is_scalar)


def _states_nothing(result: _Entry) -> bool:
    """Return whether a result may be a number, and its description has nothing like a unit."""
    text = f"{result.type_name} {result.description}"
    return not (_NOT_NUMBERS.search(result.type_name) or _MAY_STATE_A_UNIT.search(text))


def _may_have_length(function: Definition, result: ast.expr, length: int) -> bool:
    """Return whether a result is a call or a tuple of this length, there or where it is bound."""
    variable = function.inner.own(result.id) if isinstance(result, ast.Name) else None
    value = variable.value if isinstance(variable, Assigned) else result
    return isinstance(result, ast.Call) or (
        isinstance(value, ast.Tuple | ast.List) and len(value.elts) == length
    )


def _results(function: Definition) -> list[_Entry]:
    """Return the documented results, with an entry for each name of `x, y : float`."""
    entries = [it for it in _entries(function) if it.section == "return"]
    if entries[1:] and not entries[0].type_name and not any(it.name for it in entries):
        # The parser takes each line of a sentence that is not indented for a result.
        sentence = " ".join(f"{it.type_name} {it.description}".strip() for it in entries)
        entries = [_Entry("return", "", "", sentence)]
    return [attrs.evolve(it, name=name.strip()) for it in entries for name in it.name.split(",")]


def _has_keys(function: Definition, result: ast.expr, entries: Sequence[_Entry]) -> bool:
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
    return any(_TABLE.match(it.type_name) for it in _entries(function) if it.section == "param")


def _docstring(definition: Definition) -> ast.Constant | None:
    first = definition.body[0] if definition.body else None
    node = first.value if isinstance(first, ast.Expr) else None
    return node if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _entries(definition: Definition) -> list[_Entry]:
    node = _docstring(definition)
    return list(_entries_in(str(node.value) if node else ""))


@functools.lru_cache(maxsize=4096)
def _entries_in(text: str) -> list[_Entry]:
    if len(text) > LONGEST_DOCSTRING or (":" not in text and "---" not in text):
        return []
    return list(_parsed(text)) if _MAY_STATE_A_UNIT.search(text) else []


def _parsed(text: str) -> Iterator[_Entry]:
    try:
        text = _KEYWORDS.sub(r"\1Params:", _NAME_AS_FIELD.sub(r"\1\2:", _with_fields_aligned(text)))
        parts = docstring_parser.parse(text).meta
    except (docstring_parser.ParseError, LookupError, ValueError):
        return
    for part in parts:
        kind, description = getattr(part, "type_name", None) or "", part.description or ""
        if isinstance(part, docstring_parser.DocstringParam):
            section = "field" if part.args[0] in _FIELD_SECTIONS else "param"
            yield _Entry(section, part.arg_name, kind, description)
        elif isinstance(part, docstring_parser.DocstringReturns):
            is_sentence = not description and len(kind.split()) > 2
            name = part.return_name or ""
            section = "yield" if part.is_generator else "return"
            yield _Entry(section, name, *(("", kind) if is_sentence else (kind, description)))


def _with_fields_aligned(text: str) -> str:
    """The parser sees a Sphinx field only at the margin, and people indent them."""
    return _INDENTED_FIELD.sub("", inspect.cleandoc(text)) if _INDENTED_FIELD.search(text) else text


def _summary(function: Definition) -> list[_Entry]:
    """Return the first sentence up to its inputs, if it is like `Return the mass in kg.`"""
    node = _docstring(function)
    first = " ".join(str(node.value).strip().partition("\n\n")[0].split()) if node else ""
    sentence = first.partition(". ")[0]
    if names := [it.arg for it in parameters(function.arguments)][bool(function.owner) :]:
        sentence, *inputs = _INPUTS_FOLLOW.split(sentence)
        is_named = sentence.lower().startswith(f"{words_of(function.own_name)} in ")
        is_named |= bool(_TITLE.fullmatch(sentence) or (inputs and _NOUN_IN.fullmatch(sentence)))
        mentions_input = _TAKES.search(sentence) or {*names} & {*re.findall(r"\w+", sentence)}
        if mentions_input or not (is_named or _GIVES.match(sentence)):
            return []
    return [_Entry("return", "", "", sentence)] if sentence else []


def _line_of(definition: Definition, entry: _Entry, text: str) -> int:
    """Return the line of the docstring that holds an entry's unit. The parser keeps no lines."""
    node = _docstring(definition)
    assert node is not None
    lines = definition.source.lines[node.lineno - 1 : node.end_lineno]
    named = re.compile(rf"\s*(?::\w+ (?:\S+ )?)?{re.escape(entry.name)}\s*(?:[:(,]|$)")
    heading = "eturn" if entry.section == "return" else ""
    start = next((at for at, it in enumerate(lines) if heading in it and len(it.split()) < 2), 0)
    if entry.name:
        start = next((at for at in range(start, len(lines)) if named.match(lines[at])), start)
    opening = entry.description.partition("\n")[0]
    below = next((at for at in range(start, len(lines)) if opening in lines[at]), start)
    span = range(below, min(below + entry.description.count("\n") + 2, len(lines)))
    stating = re.compile(rf"(?<![^\W\d]){re.escape(text)}(?!\w)")
    return node.lineno + next((at for at in span if stating.search(lines[at])), start)
