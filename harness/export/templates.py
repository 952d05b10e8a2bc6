"""The fixed parts of the C, and the prefix that their public names get."""

import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from string import Template

import attrs

from harness.errors import HarnessError
from unitsentinel.base.errors import quote

BANNER = "Written by certifiable-harness export-c, as harness.c/v2."
DEFAULT_PREFIX = "model"

_PREFIX = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_PREFIX = 20
_PUBLIC = "answer|answer_raw|predict|network|class|class_names|value|output|state|decimal"
_TAKEN = re.compile(r"(.*_)?selftest|std(int|io|def|lib|arg)|features|limits|math|string|time")
"""A file of such a name would be another export's self-test, or hide one of C's own headers."""


@attrs.frozen
class Templates:
    """The C is written for the prefix `model`, which is replaced before any user's text goes in."""

    prefix: str = attrs.field(default=DEFAULT_PREFIX)

    @prefix.validator
    def _check(self, _: object, prefix: object) -> None:
        if not (isinstance(prefix, str) and len(prefix) <= _LONGEST_PREFIX):
            cause = f"it must be a name of at most {_LONGEST_PREFIX} characters"
        elif not _PREFIX.fullmatch(prefix):
            cause = "it must be small letters and digits, with single `_` between, as in `fall_2`"
        elif _TAKEN.fullmatch(prefix):
            cause = "C or the self-test has a file of that name"
        else:
            return
        raise HarnessError(f"--prefix: cannot use {quote(str(prefix))}: {cause}")

    def renamed(self, code: str) -> str:
        code = re.sub(r"\bmodel(?=_|\.[ch]\b)", self.prefix, code)
        return re.sub(r"\bMODEL_", f"{self.prefix.upper()}_", code)

    def checked(self, code: str) -> str:
        """Return C that has no public names, if none of its own names has become one."""
        if clash := re.search(rf"\b{self.prefix}_({_PUBLIC})\b", code):
            raise HarnessError(f"--prefix: cannot use {quote(self.prefix)}: the C has a {clash[0]}")
        return code

    def filled(self, name: str, **fields: object) -> str:
        """Fill in a template. A line `#if field` is settled here, and not left to C."""
        text = (resources.files("harness.export") / f"{name}.in").read_text(encoding="utf-8")
        code = "".join(_chosen(text.splitlines(keepends=True), fields))
        return Template(self.renamed(code)).substitute(banner=BANNER, **fields)

    @property
    def file_names(self) -> tuple[str, str, str]:
        """The names of the header, the source and the self-test."""
        test = "selftest" if self.prefix == DEFAULT_PREFIX else f"{self.prefix}_selftest"
        return f"{self.prefix}.h", f"{self.prefix}.c", f"{test}.c"


def _chosen(lines: Iterable[str], fields: Mapping[str, object]) -> Iterator[str]:
    """Yield the lines whose conditions hold. C's own `#ifdef` and `#ifndef` pass through."""
    conditions: list[bool | None] = []
    for line in lines:
        directive, _, name = line.strip().partition(" ")
        if directive in ("#if", "#ifdef", "#ifndef"):
            conditions.append(bool(fields[name]) if directive == "#if" else None)
        is_ours = directive in ("#if", "#else", "#endif") and conditions[-1] is not None
        if not is_ours and False not in conditions:
            yield line
        if directive == "#else" and is_ours:
            conditions[-1] = not conditions[-1]
        elif directive == "#endif":
            conditions.pop()
