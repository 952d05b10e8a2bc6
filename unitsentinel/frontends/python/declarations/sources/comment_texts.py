"""Finding the unit in a comment: `m/s`, `[kg]`, `in milliseconds` or `catchment area, km2`."""

import re

from unitsentinel.frontends.python.declarations.sources.prose import Prose, Stated

_LABELLED = re.compile(r"[^\[\]=>]*\s\[[^\[\]]+\]\.?")
"""A few words and then a unit in square brackets, as in `dry mass [kg]`."""
_WORDS = r"(?P<words>[^\W\d][\w'-]*(?: [\w'-]+){0,6})"
_UNIT = r"(?P<unit>[^\s,;:]{1,30}?)"
_BESIDE_WORDS = [
    re.compile(rf"{form}\.?")
    for form in (
        rf"{_WORDS}(?:,? in|[,:]| -) {_UNIT}",
        rf"{_WORDS} \({_UNIT}\)",
        rf"{_UNIT}(?:[,;]| -) {_WORDS}",
        rf"{_UNIT} \({_WORDS}\)",
        rf"(?P<unit>\[[^\[\]]{{1,30}}\])[,:]? {_WORDS}",
        rf"\({_UNIT}\) {_WORDS}",
        rf"(?P<unit>[^\s,;:/]{{1,15}}/[^\s,;:]{{1,15}}) {_WORDS}",
    )
]
"""Such as `catchment area, km2`, `width in m`, `width (m)`, `m, old weir` and `[km] radius`."""
_CONVERTS = re.compile(
    r"\b(?:from|to|into|convert\w*|was|per|not|no|or|if|when|for|with|see|eq|ref|todo|factor"
    r"|number|log|squared?|cubic|result\w*|input\w*|assum\w*|needs?|expects?|since|because|all|are)\b",
    re.I,
)
"""Beside one of these words, a unit may be that of some other value."""
_PLAINLY_A_UNIT = re.compile(
    r"(?<![\w\]])\[[^\W\d][^\[\]]{0,20}\]|(?<![\w/.*])[^\W\d]+\d?/[^\W\d][\w^/]*"
)
_LONGEST = 200
_UNCLEAR = "the words beside it may change its meaning"


def stated_in(texts: Prose, name: str, comment: str) -> Stated | None:
    """Return what a comment on `name` says of its unit, if it says anything."""
    if stated := texts.alone(name, comment):
        return stated
    if _LABELLED.fullmatch(comment):
        is_clear = not (_CONVERTS.search(comment) or " in " in comment)
        return texts.description(name, comment) if is_clear else _among_words(texts, name, comment)
    for parts in filter(None, (it.fullmatch(comment) for it in _BESIDE_WORDS)):
        words, context = parts["words"], f"{name} {parts['words']}"
        stated = texts.alone(context, parts["unit"])
        if not stated:
            continue
        # The unit may go on in the words after it, as in `kg/h kPa`.
        follows = parts.start("words") > parts.start("unit")
        more = texts.bare(name, words.split()[0] if follows else words)
        is_unclear = more or len(words) < 3 or _CONVERTS.search(words)
        return Stated(None, stated.text, cause=_UNCLEAR) if is_unclear else stated
    return _among_words(texts, name, comment)


def _among_words(texts: Prose, name: str, comment: str) -> Stated | None:
    """Read `m/s^2 or N/kg`. In any other comment, a unit such as `[m]` or `m/s` is doubtful."""
    options = [texts.bare(name, it) for it in comment.split(" or ", 1)]
    if all(options) and len({it.unit for it in options if it}) == 1:
        return options[0]
    marked = (texts.bare(name, it) for it in _PLAINLY_A_UNIT.findall(comment[:_LONGEST]))
    stated = next((it for it in marked if it and it.unit), None)
    return stated and Stated(None, stated.text, cause=_UNCLEAR)
