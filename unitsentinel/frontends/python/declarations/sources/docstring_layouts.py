"""Rewriting the ways in which people lay out a docstring into those that the parser knows."""

import inspect
import re

_INPUTS = r"Inputs?|Input Parameters|Keyword Arg(?:ument)?s|Kwargs"
_OUTPUTS = r"Outputs?|Return"
_FIELDS = r"param|type|returns?|rtype|[ic]?var|vartype"
_REWRITES = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in (
        # Doxygen has no colon after the name.
        (r"^[ \t]*[@\\]param(?:\[[a-z, ]+\])? +(\w+) +(?=[^\s:])", r":param \1: "),
        (r"^[ \t]*[@\\]returns? +(?=[^\s:])", ":return: "),
        # The parser sees a Sphinx field only at the margin, and knows no `:ivar`.
        (rf"^[ \t]+(?=:(?:{_FIELDS})[ :])", ""),
        (r"^:[ic]?var ", ":attribute "),
        (r"^:vartype ", ":type "),
        # An entry may be written as `:name: description` under a heading such as `Attributes:`.
        (r"^([ \t]+):(?!(?:returns?|rtype|raises|yields?):)(\w+):(?= )", r"\1\2:"),
        # A heading of numpydoc's has no colon, and a line of just its own length under it.
        (rf"^(?:{_INPUTS}|Parameters):?\n-{{3,}}$", "Parameters\n----------"),
        (rf"^(?:{_OUTPUTS}|Returns):?\n-{{3,}}$", "Returns\n-------"),
        (r"^Attributes:?\n-{3,}$", "Attributes\n----------"),
        # Google's headings have lines of their own, and their entries have no bullets.
        (rf"^( *)(?:{_INPUTS}):$(?=\n\1 +\*{{0,2}}\w+(?: \(.*\))?:)", r"\1Params:"),
        (rf"^(?:{_OUTPUTS}):$(?=\n +\S.*(?:\n\n|\n?\Z))", "Returns:"),
        (r"^Returns?: +(?=\S.*(?:\n\n|\n?\Z))", "Returns:\n    "),
        (r"^( +\w+) (\[[^\[\]\n]+\]): (.+)", r"\1: \2 \3"),
    )
]
_SECTION = re.compile(r"^(?:Args|Arguments|Parameters|Params|Attributes):\n(?: +.*\n?)+", re.M)
_BULLET = re.compile(r"[-*] (?=\w+(?: \(.*\))?:)")


def in_usual_layout(docstring: str) -> str:
    """Return the docstring as the parser takes it, which is to remove the margin once more."""
    text = inspect.cleandoc(docstring)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return "\n" + _SECTION.sub(_without_bullets, text)


def _without_bullets(section: re.Match[str]) -> str:
    """Bullets further in than the first entry list the options of one entry, and stay."""
    first = section[0].split("\n")[1]
    margin = first[: len(first) - len(first.lstrip())]
    if not _BULLET.match(first, len(margin)):
        return section[0]
    return re.sub(rf"(?m)^{margin}{_BULLET.pattern}", margin, section[0])
