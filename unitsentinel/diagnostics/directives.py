"""The comments `# unitsentinel: ignore[code]` and `# unitsentinel: trust`, and near misses."""

import difflib
import functools
import itertools
import re
import tokenize
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.messages import Message

MENTION = re.compile(r"#\s*(unit[-_ ]?s[ent]{2}\w*|\w{2,6}[-_ ]?sentinel)", re.IGNORECASE)
"""Matches our name in a comment if either half is spelt right. Other text holds no directive."""

_DIRECTIVE = re.compile(MENTION.pattern + r"\s*(:?)\s*([\w-]*)(?:\s*\[([^\]#]*)\])?", re.IGNORECASE)
_VERBS = ("ignore", "trust")
_NOT_CODE = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)
_IGNORABLE = frozenset(
    name
    for name, code in codes.REGISTRY.items()
    if code.level not in ("error", "assumption") and code not in codes.ABOUT_THE_CHECK
)


@attrs.frozen
class Directive:
    line: int
    column: int
    text: str
    first_line: int
    """The start of the statement that this comment ends, or else its own line."""
    is_trust: bool = False
    codes: tuple[str, ...] = ()
    """Those that it ignores."""
    advice: Message | None = None
    """How to correct it, if all or part of it is not understood."""


def directives_in(lines: Sequence[str]) -> list[Directive]:
    """Return the directives in the comments of valid Python. Text in a string is no comment."""
    if not MENTION.search("\n".join(lines)):
        return []
    with warnings.catch_warnings(action="ignore"):
        tokens = list(tokenize.generate_tokens((f"{line}\n" for line in lines).__next__))
    directives: list[Directive] = []
    statement_line = 0
    for token, following in itertools.pairwise(tokens):
        if token.type == tokenize.COMMENT:
            ends_statement = statement_line and following.type == tokenize.NEWLINE
            directives += _read(token, statement_line if ends_statement else token.start[0])
        elif token.type == tokenize.NEWLINE:
            statement_line = 0
        elif token.type not in _NOT_CODE:
            statement_line = statement_line or token.start[0]
    return directives


def codes_by_line(directives: Iterable[Directive]) -> dict[int, set[str]]:
    """Return the codes that are ignored on each line that has any."""
    ignored: dict[int, set[str]] = {}
    for first, last, names in {(it.first_line, it.line, it.codes) for it in directives if it.codes}:
        for line in range(first, last + 1):
            ignored.setdefault(line, set()).update(names)
    return ignored


def _read(comment: tokenize.TokenInfo, first_line: int) -> Iterator[Directive]:
    line, offset = comment.start
    for match in _DIRECTIVE.finditer(comment.string):
        tool, colon, verb = match[1].lower(), match[2], match[3].lower()
        meant = _nearest(verb[:20], _VERBS, 0.7)
        is_ours = _nearest(tool[:30], ("unitsentinel",), 0.85)
        if not is_ours or not (colon or meant):
            continue
        directive = Directive(line, offset + match.start() + 1, match[0].rstrip(), first_line)
        is_spelt_right = tool == "unitsentinel" and colon
        if is_spelt_right and verb == "trust" and match[4] is None:
            yield attrs.evolve(directive, is_trust=True)
        elif is_spelt_right and verb == "ignore" and match[4] is not None:
            yield _with_codes(directive, [name.strip() for name in match[4].split(",")])
        else:
            forms = {"ignore": messages.WRITE_IGNORE(), "trust": messages.WRITE_TRUST()}
            yield attrs.evolve(directive, advice=messages.either(map(forms.get, meant or _VERBS)))


@functools.lru_cache(maxsize=256)
def _nearest(word: str, options: Collection[str], least: float) -> tuple[str, ...]:
    """Return the option that is most like the word, if one is alike enough."""
    return tuple(difflib.get_close_matches(word, options, 1, least))


def _with_codes(directive: Directive, names: list[str]) -> Directive:
    advice = next((_instead_of(name) for name in names if name not in _IGNORABLE), None)
    known = dict.fromkeys(name for name in names if name in _IGNORABLE)
    return attrs.evolve(directive, codes=tuple(known), advice=advice)


def _instead_of(name: str) -> Message:
    if name in codes.REGISTRY:
        return messages.CANNOT_BE_IGNORED(code=name)
    for close in _nearest(name.lower()[:50], _IGNORABLE, 0.6):
        return messages.DID_YOU_MEAN_CODE(name=name, code=close)
    return messages.FIND_THE_CODE()
