"""Reading JSON, with errors that name the line, the column and the cause."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NoReturn

from unitsentinel.base.errors import quote
from unitsentinel.base.memory import TOO_LARGE

MAX_DEPTH = 32
MAX_DIGITS = 18
MAX_ITEMS = 20_000_000
MAX_CONTAINERS = 5_000_000
"""A list or an object takes up to 200 bytes, however short. The largest certificate has fewer."""

_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]++|\\.)*+"?)(?P<key>\s*+:)?|[\[\]{}]|[-+.\w]++')
_UP_TO_PUNCTUATED_TEXT = re.compile(r'(?:[^"]++|"[^"\\,\[{]*+")*+("(?:[^"\\]++|\\.)*+"?|)')
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")
# Each pattern is tried at the character where the parser stopped.
_MISTAKES = {
    r"//|/\*|#": "JSON has no comments; delete this one",
    r"'": 'JSON has no single quotes; write "text"',
    r"[“”„‟‘’«»]": 'a curly quote, as a word processor types it; write "text"',
    r"(?i:true)\b": "JSON spells this `true`",
    r"(?i:false)\b": "JSON spells this `false`",
    r"(?i:none|null|nil|undefined)\b": "JSON spells this `null`",
    r"[-+]?(?i:nan|inf|infinity)\b": "JSON has no NaN or infinity; write a finite number",
    r"<{7}|={7}|>{7}": "a merge conflict's marker; resolve the conflict",
    r"```": "a Markdown code fence; delete this line",
    r"[^\S \t\r\n]|[\u200b-\u200f\u2060\ufeff]": "an invisible character or odd space; delete it",
    r"−|–": "a typographic dash; write `-`",
    r"\+\d|-?\.\d|(?<=\d)\.|(?<=0)[\dx]|(?<=\d)_": "a malformed number; write it like 7 or 0.5",
}
_PLAINER = {
    "Expecting value": "expected a value, such as text in double quotes",
    "Expecting property name": "expected a key in double quotes",
    "Expecting ':'": "expected `:` after the key",
    "Expecting ','": "expected a comma or a closing bracket before this",
    "Extra data": "more text follows the end of the document; delete it",
    "Invalid control character": "a line break or tab inside text; is a closing quote missing?",
    "Invalid \\": "a backslash that starts no escape; write it twice",
}


class DocumentError(Exception):
    """A fault in a JSON document. Each format's reader adds the file's name in its own error."""

    line: int | None = None
    """Where the JSON itself is at fault, the line that the message names."""


class _RefusedError(Exception):
    """Raised by the parser's hooks, which are not told where in the text they are."""


def loads(
    data: bytes | str,
    max_bytes: int | None = None,
    *,
    parse_float: Callable[[str], object] = float,
    strict: bool = True,
) -> object:
    """Parse JSON from text, or from bytes in UTF-8, UTF-16 or UTF-32, with or without a BOM.

    `strict` refuses what Python's parser lets by: a repeated key, NaN, infinity, and an integer
    of more than 18 digits. Turn it off only for a format that another program owns.
    """
    if isinstance(data, str):
        data = data.encode(errors="surrogatepass")
    check_length(data, max_bytes)
    try:
        return json.loads(data, cls=_Decoder, parse_float=parse_float, is_strict=strict)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        cause = f"not {error.encoding.upper()} text; save the file as UTF-8"
        raise _error_at(before, len(before), cause) from None
    except MemoryError:
        raise DocumentError(TOO_LARGE) from None


def check_length(data: bytes, max_bytes: int | None) -> None:
    if max_bytes is not None and len(data) > max_bytes:
        raise DocumentError(f"{len(data):,} bytes, over the limit of {max_bytes:,}")


def has_few_items(data: bytes) -> bool:
    """Return whether a document is surely within the limit on items, without parsing it."""
    return len(data) <= MAX_ITEMS or sum(map(data.count, (b",", b"[", b"{"))) <= MAX_ITEMS


class _Decoder(json.JSONDecoder):
    def __init__(self, parse_float: Callable[[str], object], is_strict: bool) -> None:
        super().__init__(
            parse_float=parse_float,
            parse_int=_integer if is_strict else None,
            parse_constant=_constant if is_strict else None,
            object_pairs_hook=_object if is_strict else None,
        )

    def decode(self, s: str, _w: object = None) -> object:
        if _has_more_than(MAX_ITEMS, ",[{", s):
            raise DocumentError(f"over the limit of {MAX_ITEMS:,} JSON items")
        if _has_more_than(MAX_CONTAINERS, "[{", s):
            raise DocumentError(f"over the limit of {MAX_CONTAINERS:,} JSON lists and objects")
        try:
            return super().decode(s)
        except json.JSONDecodeError as error:
            at, cause = _syntax_fault(error)
        except (_RefusedError, RecursionError, ValueError, ArithmeticError):
            at, cause = next(_refusals(s, self.parse_float), (0, "nested too deeply"))
        raise _error_at(s, at, cause)


def _has_more_than(limit: int, marks: str, text: str) -> bool:
    """Count all the marks first, which is quick, and then only those outside of strings."""
    if len(text) <= limit or sum(map(text.count, marks)) <= limit:
        return False
    count = 0
    for seen, part in enumerate(_UP_TO_PUNCTUATED_TEXT.finditer(text)):
        count += sum(text.count(mark, part.start(), part.start(1)) for mark in marks)
        if count > limit or seen > MAX_ITEMS:
            return True
    return False


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) != len(pairs):
        raise _RefusedError
    return record


def _integer(digits: str) -> int:
    if len(digits.removeprefix("-")) > MAX_DIGITS:
        raise _RefusedError
    return int(digits)


def _constant(_name: str) -> NoReturn:
    raise _RefusedError


def _error_at(text: str, at: int, cause: str) -> DocumentError:
    line = 1 + text.count("\n", 0, at) + text.count("\r", 0, at) - text.count("\r\n", 0, at)
    column = at - max(text.rfind("\n", 0, at), text.rfind("\r", 0, at))
    error = DocumentError(f"line {line}, column {column}: {cause}")
    error.line = line
    return error


def _syntax_fault(error: json.JSONDecodeError) -> tuple[int, str]:
    text, at = error.doc, error.pos
    if not text.strip():
        return 0, "the document is empty"
    if at >= len(text.rstrip(" \t\r\n")) or error.msg.startswith("Unterminated"):
        return at, "the document ends too soon; is a closing quote or bracket missing?"
    # Python 3.13 stops at a trailing comma, and earlier versions at the bracket after it.
    before = text[: at + (text[at] == ",")].rstrip()
    if before.endswith(",") and text[len(before) :].lstrip().startswith(("]", "}")):
        return len(before) - 1, "a trailing comma; delete it"
    if not error.msg.startswith("Invalid"):
        for pattern, cause in _MISTAKES.items():
            if re.compile(pattern).match(text, at):
                return at, cause
    plainer = (cause for start, cause in _PLAINER.items() if error.msg.startswith(start))
    return at, next(plainer, error.msg.lower())


def _refusals(text: str, parse_float: Callable[[str], object]) -> Iterator[tuple[int, str]]:
    """Find what the hooks refused. The text is well formed up to the first of them."""
    open_keys: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH:
                yield token.start(), f"nested more than {MAX_DEPTH} levels deep"
        elif token[0] in ("]", "}"):
            open_keys.pop()
        elif token["key"]:
            if (key := json.loads(token["text"])) in open_keys[-1]:
                yield token.start(), f"duplicate key {quote(key)}; keep one"
            open_keys[-1].add(key)
        elif not token["text"] and (cause := _number_fault(token[0], parse_float)):
            yield token.start(), cause


def _number_fault(word: str, parse_float: Callable[[str], object]) -> str | None:
    if word.startswith(_NOT_FINITE):
        return "JSON has no NaN or infinity; write a finite number"
    if re.match(rf"-?\d{{{MAX_DIGITS + 1},}}+(?!\.\d|[eE][-+]?\d)", word):
        return f"an integer of more than {MAX_DIGITS} digits"
    if number := re.match(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", word):
        try:
            parse_float(number[0])
        except (ValueError, ArithmeticError):
            return "a number too long to read"
    return None
