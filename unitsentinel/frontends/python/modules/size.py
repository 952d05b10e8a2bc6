"""Telling, before code is parsed, that it is too large to parse.

Python's parser takes up to 1 kB of memory for each token, so a file's size in bytes is a poor
guide: 8 MiB of text in a string costs little, and 8 MiB of `1,1,1` would take 4 GB.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

MAX_TOKENS = 1_000_000

_CODE = re.compile(r"\d[\w.]*+|\w++|\S|\n\s*+")
_STRING = "|".join(
    rf"{mark * 3}(?:[^{mark}\\]++|\\.|{mark}(?!{mark * 2}))*+(?:{mark * 3})?"
    rf"|{mark}(?:[^{mark}\\\n]++|\\.)*+{mark}?"
    for mark in "\"'"
)
_TOKEN = re.compile(
    rf"#[^\n]*+|(?P<formatted>(?i:r?[ft]r?))?(?:{_STRING})|{_CODE.pattern}", re.DOTALL
)


def has_too_many_tokens(texts: Sequence[str]) -> bool:
    """Return whether a file's text, or all of a notebook's cells together, are past the limit."""
    if sum(len(text) + 1 for text in texts) <= MAX_TOKENS:
        return False
    tokens = itertools.chain.from_iterable(map(_tokens, texts))
    return any(itertools.islice(tokens, MAX_TOKENS, None))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Yield roughly the parser's tokens, many times faster than the module `tokenize` does."""
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["formatted"]:
            yield from _CODE.finditer(token[0])
        else:
            yield token
