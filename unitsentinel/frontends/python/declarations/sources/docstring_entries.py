"""The parameters, fields and results that a docstring describes, whatever its style."""

import ast
import functools
import re
from collections.abc import Iterator

import attrs
import docstring_parser

from unitsentinel.frontends.python.declarations.sources.docstring_layouts import in_usual_layout
from unitsentinel.frontends.python.declarations.sources.vocabulary import words_of
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.syntax import parameters

LONGEST_DOCSTRING = 100_000
_LONGEST_PROSE = 2000

MAY_STATE_A_UNIT = re.compile(r"[\[(]|\bin\s|unit|less|, \S+$", re.I | re.M)
_MAY_HAVE_ENTRIES = re.compile(r":|---|[@\\](?:param|return)")
_OWN_LINE = re.compile(r"^[ \t*-]*`*(\w+)`*(?: ?:| --?) +(\S.*)$", re.M)
_BEFORE_BRACKETS = re.compile(r"(?:^|(?<=[\s,]))`*(\w+)`* (\([^()\n]+\)|\[[^\[\]\n]+\])(?![*/^])")
_BEFORE_IN = re.compile(r"(?<=[\s,])`*(\w+)`* (?:is )?(in [^\s,;]+)(?=[.,;]?$|[,;] | and )", re.M)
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
class Entry:
    """One parameter, field or result, as a docstring describes it."""

    section: str
    name: str
    type_name: str
    description: str


def results_of(function: Definition) -> list[Entry]:
    """Return the documented results, with an entry for each name of `x, y : float`."""
    entries = [it for it in entries_of(function) if it.section == "return"]
    if entries[1:] and not entries[0].type_name and not any(it.name for it in entries):
        # The parser takes each line of a sentence that is not indented for a result.
        sentence = " ".join(f"{it.type_name} {it.description}".strip() for it in entries)
        entries = [Entry("return", "", "", sentence)]
    return [attrs.evolve(it, name=name.strip()) for it in entries for name in it.name.split(",")]


def _docstring(definition: Definition) -> ast.Constant | None:
    first = definition.body[0] if definition.body else None
    node = first.value if isinstance(first, ast.Expr) else None
    return node if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def entries_of(definition: Definition) -> list[Entry]:
    node = _docstring(definition)
    return list(_entries_in(str(node.value) if node else ""))


@functools.lru_cache(maxsize=4096)
def _entries_in(text: str) -> list[Entry]:
    if len(text) > LONGEST_DOCSTRING or not _MAY_HAVE_ENTRIES.search(text):
        return []
    return list(_parsed(text)) if MAY_STATE_A_UNIT.search(text) else []


def _parsed(text: str) -> Iterator[Entry]:
    try:
        parts = docstring_parser.parse(in_usual_layout(text)).meta
    except (docstring_parser.ParseError, LookupError, ValueError):
        return
    for part in parts:
        kind, description = getattr(part, "type_name", None) or "", part.description or ""
        if isinstance(part, docstring_parser.DocstringParam):
            section = "field" if part.args[0] in _FIELD_SECTIONS else "param"
            yield Entry(section, part.arg_name, kind, description)
        elif isinstance(part, docstring_parser.DocstringReturns):
            is_sentence = not description and len(kind.split()) > 2
            name = part.return_name or ""
            section = "yield" if part.is_generator else "return"
            yield Entry(section, name, *(("", kind) if is_sentence else (kind, description)))


def summary_of(function: Definition) -> list[Entry]:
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
    return [Entry("return", "", "", sentence)] if sentence else []


def line_of(definition: Definition, entry: Entry, text: str) -> int:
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


def entries_in_prose(function: Definition) -> list[Entry]:
    """Return each `flow (m3/s)` and `flow: in m3/s`, if there is no section of parameters."""
    node = _docstring(function)
    text = str(node.value) if node else ""
    if len(text) > _LONGEST_PROSE or any(it.section == "param" for it in entries_of(function)):
        return []
    return [
        Entry("param", it[1], "", it[2])
        for pattern in (_OWN_LINE, _BEFORE_BRACKETS, _BEFORE_IN)
        for it in pattern.finditer(text)
    ]
