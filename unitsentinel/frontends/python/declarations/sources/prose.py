"""Finding the unit in a description, such as `Diameter, [m]` or `The tilt, in degrees`.

A text that seems to state a unit, but not one that is certain, is doubtful and declares nothing.
"""

import contextlib
import re
from collections.abc import Iterator

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.frontends.python.declarations.sources import vocabulary
from unitsentinel.ir.quantity_objects import difference_of
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind, Unit

_LONGEST_TEXT = 2000
_MOST_WORDS = 7

_MARKUP = re.compile(r":\w+:(?=`)|\\(?:mathrm|text|rm)\b|\\[, ]|[`${}]")
_SUBSCRIPTED = re.compile(r"\(:math:`[^`\s]*_[^`\s]*`\)")
"""The symbol of a formula, such as `k_b`, and not a unit."""
_AFTER_A_SYMBOL = re.compile(r"\(:math:`[^`]*`,\s+")
_SYMBOL = ", "
"""What is left of a symbol that comes before its unit, as in "(:math:`z`, metres)"."""
_DEGREE_SIGN = re.compile(r"\^\{?\\circ\}?")
_STARS = re.compile(r"(?<=[\w)])\*\*(?=[-(]?\d)")
_RAISED = re.compile(r"\\? ?:sup:`([^`]*)`|\^\{([^{}]*)\}")
_REMARK = re.compile(
    r"(?<=[^\s(\[])[,;] (?:optional|defaults?\b[^()\[\]]{0,40})(?=[)\]])"
    r"|(?<=\()(?:float|int|optional), |(?<=[(\[])units? ?= ?"
)
"""What shares its brackets with a unit, as in `(ms, default 20)` and `(float, ms)`."""
_AFTER_COMMA = re.compile(r"[^,]*[^\W\d]{3}, ([^\s,.]+)\.?")
"""A sentence that is a few words and a unit, as in `Depth of the well, ft`."""
_NO_SYMBOL = re.compile(
    r".*[/^%°].*|[a-z]{4,}s|[kcm]m|[km]g|ms|feet|ft|rad|deg|[kMG]?(?:Pa|Hz|Wh)|[kM]W"
)
"""After a comma, any other unit may be the symbol of a formula, as in `Mass, m`."""
_OF_DEFAULT = re.compile(
    r"\bdefault(?:s to| is|:)? [-+]?\d[\d.e+-]* ?([^\s\d.,;()][^\s,;()]*)", re.I
)
_SQUARE = re.compile(r"(?<![\w\]])\[([^\[\]]{1,40})\](?![_(\w])")
_EMPTY_BRACKETS = re.compile(r"(?<![dD]efault)(?<!\bis)(?<!\bto)(?<!\bor)(?<![:=]) \[ ?\]$")
"""At the end of a description they say that there is no unit, unless they are a default."""
_ROUND = re.compile(r"(?<![\w)])\(((?:[^()]|\([^()]*\)){1,40})\)(?!\w)")
_NO_UNIT = re.compile(r"[\d\s.,:+-]*\d[\d\s.,:+-]*|.*['\",].*|optional.*|default.*|\.\.\.|\s*")
"""What stands in brackets and is plainly something else: a citation, an interval or a list."""
_VALUE_BEFORE = re.compile(r"(?:^|[\s=(])[-+]?\d[\d.e+-]*\s*$")
_MEASURED_BEFORE = re.compile(r"\b(?:at|of|above|below|within|over|every|per|than)\s+\S+\s*$", re.I)
_LEAD = r"(?:in (?:the )?units? of|(?:has |with )?units? (?:of|are|is)|units? ?[:=]|in)"
_PHRASE = re.compile(rf"(?<![\w-]){_LEAD}\s+", re.I)
_ANNOUNCED = re.compile(r"(?:^|measured|given|expressed|specified|provided|values?|be)\s*$", re.I)
_AFTER_A_UNIT = frozenset(
    """
    ° above across after along and as at before below between but clockwise default defaults during
    east for from if in measured north of off on over positive relative since that to under unit
    units used when where which with
    """.split()
)
_PLAIN = re.compile(
    r"(?:^(?:the |an? )?|[,.;(] ?)((?:unit|dimension)-?less)\b(?!\.\w)", re.IGNORECASE
)
_EVERYDAY = frozenset(
    """
    as at bits bytes count counts day foot grade hand hour in mil minute ratio rev second
    stone turn turns us week yard
    """.split()
)
"""These are units, and more often just English. In square brackets they count."""
_NO_BARE_UNIT = re.compile(
    r"(?:^|[\s(*])[-+.]?\d(?!\s*/)|^(?:pi|one|sqrt)\b|\d-[a-z]|\[|\s(?:in|a[st])$|^[\d\s./]+$"
)
"""An amount, a fraction, a range such as `k1-k6`, or a unit and the English word after it."""
_NOT_THE_VALUE = re.compile(r"^(?:the )?(?:natural |base.\d+ )?(?:log|ln|logarithm|log10)\b", re.I)
_DERIVED = re.compile(r"^(?:the |an? )?(?:variance|square|cube|inverse|reciprocal)\b", re.I)
"""In "variance of the height in m", the unit may be that of the height."""
_EVERYDAY_TIMES = ("day", "hour", "minute", "week")
_REFUSED = ("year", "years", "yr", "month", "months", "dB")
_ONE_TOKEN = re.compile(r"[\w/*^°µ$€£-]{1,30}")
_PARTS = re.compile(r"[/*^]")
_SHAPE_BEFORE = re.compile(r"\b(?:shape|dims|of size)\W*$", re.I)
_SUBSTANCE = ("water", "mercury", "hg", "h2o")
_SENTENCE_END = re.compile(r"(?<!\b[a-z])(?<!\bdeg)(?<!\bvs)\.\s+(?=[A-Z\[(.])|$")
_DEGREE = re.compile(r"(?<![\w°])(?<!deg )(?<!° )(?<!degree )(?<!degrees )([CF])(?!\w)")


@attrs.frozen
class Stated:
    """The unit that a text states."""

    unit: Unit | None
    """None if the text is doubtful."""
    text: str
    """The words that state it."""
    other_kind: Unit | None = None
    """For a temperature that may be a difference: that difference."""
    cause: str = ""
    """For a doubtful text: why it is not read, if there is more to say."""


class Prose:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def description(self, name: str, text: str) -> Stated | None:
        """Return what a description of `name` says of its unit, if it says anything."""
        text = _EMPTY_BRACKETS.sub(" [-]", _REMARK.sub("", _plain(text)))
        ending = _SENTENCE_END.search(text)
        sentence = text[: ending.start()] if ending else text
        context = f"{name} {sentence}"
        marked = list(self._in_square_brackets(text, context))
        scanned = sentence if marked else text
        worded = list(self._in_phrases(scanned, len(sentence), context))
        found = [*marked, *worded] or list(self._in_parentheses(text, name, context))
        if not found and (word := _PLAIN.search(text)):
            found = [Stated(self._registry.unit("1"), word[1])]
        found = found or list(self._after_comma(sentence, context))
        if not found:
            return self._of_default(text, context)
        is_clear = len({it.unit for it in found}) == 1 and not _NOT_THE_VALUE.match(text)
        is_clear = is_clear and not (worded and not marked and _DERIVED.match(text))
        first = found[0]
        return (
            self._with_kind(first, name, sentence) if is_clear else attrs.evolve(first, unit=None)
        )

    def _after_comma(self, sentence: str, context: str) -> Iterator[Stated]:
        last = _AFTER_COMMA.fullmatch(sentence)
        if last and (stated := self._unmarked(last[1], context)):
            cause = f"it may be a symbol; write `[{last[1]}]` for the unit"
            yield stated if _NO_SYMBOL.fullmatch(last[1]) else Stated(None, last[1], cause=cause)

    def _of_default(self, text: str, context: str) -> Stated | None:
        """In `default 1 atm`, the unit need not be the one in which the value is given."""
        default = _OF_DEFAULT.search(text)
        stated = self._unmarked(default[1].removesuffix("."), context) if default else None
        return stated and Stated(None, stated.text, cause="it is only the unit of the default")

    def bare(self, name: str, text: str) -> Stated | None:
        """Return the unit of a text that is nothing else: `m/s`, `[kg]` or `in milliseconds`."""
        text = _REMARK.sub("", _plain(text)).removesuffix(".")
        if _SQUARE.fullmatch(text):
            return self.description(name, text)
        text = text[1:-1] if _ROUND.fullmatch(text) else text
        text = text[lead.end() :] if (lead := _PHRASE.match(text)) else text
        stated = None if text == "-" else self._unmarked(text, name)
        return stated and self._with_kind(stated, name, "")

    def alone(self, name: str, text: str) -> Stated | None:
        """Return the unit of a text that stands where a unit is expected, as a comment does.

        Here `day` is no English word. A text that only looks like a unit is doubtful.
        """
        if stated := self.bare(name, text):
            return stated
        if vocabulary.needs_confirming(text) and vocabulary.may_be_label(text, name):
            return Stated(None, text, cause=f"it may be a label; write `[{text}]` for the unit")
        if vocabulary.needs_confirming(text) or text in _EVERYDAY_TIMES:
            return self.bare(name, f"[{text}]")
        parts = _PARTS.split(text) if _ONE_TOKEN.fullmatch(text) else []
        has_unit = parts[1:] and any(self._unit(it, name) for it in parts if it.isalpha())
        if (has_unit or text in _REFUSED) and not _NO_BARE_UNIT.search(text):
            return self._doubtful(text)
        return None

    def _doubtful(self, text: str) -> Stated:
        try:
            self._registry.unit(text)
        except UnitError as error:
            return Stated(None, text, cause=str(error))
        return Stated(None, text)

    def _in_square_brackets(self, text: str, context: str) -> Iterator[Stated]:
        """Yield each. One that follows a number, as in `at 10 [m]`, may be that number's."""
        brackets = [it for it in _SQUARE.finditer(text) if not _NO_UNIT.fullmatch(it[1])]
        before = {it: text[max(it.start() - 40, 0) : it.start()] for it in brackets}
        brackets = [it for it in brackets if not _SHAPE_BEFORE.search(before[it])]
        own = [it for it in brackets if not _VALUE_BEFORE.search(before[it])]
        for it in own or (it for it in brackets if not _MEASURED_BEFORE.search(before[it])):
            is_cut = re.match(r"\s*(?:per\b|/|\^)", text[it.end() :])
            unit = None if is_cut else self._unit(it[1], context)
            yield Stated(unit, it[1]) if unit else self._doubtful(it[1])

    def _in_parentheses(self, text: str, name: str, context: str) -> Iterator[Stated]:
        for it in _ROUND.finditer(text):
            is_label = it[1] == name or _abbreviates(it[1], text[: it.start()])
            read = self._phrase if it[1].startswith(_SYMBOL) else self._unmarked
            if not is_label and (stated := read(it[1].removeprefix(_SYMBOL), context)):
                yield stated

    def _in_phrases(self, text: str, first_sentence: int, context: str) -> Iterator[Stated]:
        """Yield the units after `in`. Past the first sentence, a word must announce them."""
        for lead in _PHRASE.finditer(text):
            before = text[: lead.start()].rpartition(". ")[2]
            is_about_it = lead.start() < first_sentence or "unit" in lead[0].lower()
            if before.lower().endswith("not "):
                continue
            if (is_about_it or _ANNOUNCED.search(before)) and (
                stated := self._phrase(text[lead.end() : lead.end() + 120], context)
            ):
                yield stated

    def _phrase(self, rest: str, context: str) -> Stated | None:
        """Return the unit that a text starts with, unless the words after it may alter it."""
        clause = re.split(r"[,;:]|\.(?:\s|$)|(?<!per) \((?![^)]*\)\s*[-^\d])| \[| - ", rest)[0]
        words = clause.split()
        for count in range(min(len(words), _MOST_WORDS), 0, -1):
            text = " ".join(words[:count])
            text = text.removesuffix(")") if text.count(")") > text.count("(") else text
            if stated := self._unmarked(text, context):
                after = words[count:] if text.endswith(words[count - 1]) else []
                is_whole = not after or (after[0] in _AFTER_A_UNIT and after[1:] != ["freedom"])
                is_whole = is_whole and "".join(after[1:2]).lower() not in _SUBSTANCE
                is_choice = re.match(r",? or\b", rest[len(text) :]) or self._is_list(rest, context)
                return stated if is_whole and not is_choice else Stated(None, text)
        return None

    def _is_list(self, text: str, context: str) -> bool:
        """Return whether it starts with several units, as `m, kg or s` does."""
        items = re.split(r", | or | and ", text)[1:2] if re.match(r"\S+, ", text) else []
        return any(self._unmarked(it.rstrip(".)"), context) for it in items)

    def _unmarked(self, text: str, context: str) -> Stated | None:
        """Read a text that no brackets mark as a unit, and so may well be something else."""
        is_degree = text in ("C", "F") and vocabulary.is_about_heat(context)
        if _NO_BARE_UNIT.search(text) or text.lower() in _EVERYDAY:
            return None
        if not (is_degree or vocabulary.is_confirmed(text, context)):
            return None
        unit = self._unit(text, context)
        return Stated(unit, text) if unit else None

    def _unit(self, text: str, context: str) -> Unit | None:
        text = text.strip()
        spellings = [text, text[lead.end() :]] if (lead := _PHRASE.match(text)) else [text]
        is_about_heat = vocabulary.is_about_heat(context)
        if is_about_heat:
            spellings.append(_DEGREE.sub(r"deg\1", text))
        for spelling in spellings:
            with contextlib.suppress(UnitError):
                unit = self._registry.unit(spelling)
                return None if vocabulary.is_misleading(text, unit.text, context) else unit
        return None

    def _with_kind(self, stated: Stated, name: str, sentence: str) -> Stated:
        unit = stated.unit
        if unit is None or unit.kind is not Kind.ABSOLUTE:
            return stated
        difference = difference_of(unit, self._registry)
        match vocabulary.temperature_kind(name, sentence, has_offset=bool(unit.offset)):
            case Kind.DIFFERENCE:
                return Stated(difference, stated.text)
            case None:
                return Stated(unit, stated.text, difference)
        return stated


def _abbreviates(letters: str, before: str) -> bool:
    """Return whether they are the initials of the words before, as in `molecular weight (MW)`."""
    initials = "".join(it[0] for it in re.findall(r"[^\W\d]+", before)).upper()
    return len(letters) > 1 and letters.isupper() and initials.endswith(letters)


def _plain(text: str) -> str:
    """Return the text on one line, without the markup of reStructuredText and of TeX."""
    text = _DEGREE_SIGN.sub("°", text[:_LONGEST_TEXT].partition(".. ")[0])
    text = _AFTER_A_SYMBOL.sub(f"({_SYMBOL}", _SUBSCRIPTED.sub("", text))
    text = _STARS.sub("^", text)
    text = _RAISED.sub(lambda it: f"^{it[1] or it[2]}", text)
    return " ".join(_MARKUP.sub("", text.replace("\\cdot", "*")).split())
