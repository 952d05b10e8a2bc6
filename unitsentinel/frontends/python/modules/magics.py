"""Turning a cell in IPython's syntax into Python with the same line numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.modules.standins import ANY_NAME, Unseen

_PROMPTS = (
    re.compile(r"\s*(?:>>>|\.\.\.)(?: |$)"),
    re.compile(r"\s*(?:(?:\[(?:nav|ins)\] )?In \[\d+\]:|\.{3,}:)(?: |$)"),
)
_CELL_MAGIC = re.compile(r"\s*%%\s*(\w+|!)(.*)")
_ESCAPED = re.compile(r"\s*(?:%+\s*([\w.]*)|[!?,;/])(.*)", re.DOTALL)
_HELP = re.compile(r"\s*[%\w.*\[\]-]+\?\??\s*")
_AUTOMAGIC = re.compile(r"\s*(\w+)\s+(?![=(\[,:#]|\S{1,2}=\s)(\S.*)")
_TOKEN = re.compile(
    r"""#.*|(\"\"\"|''')(?:\\[\s\S]|[\s\S])*?\1|(["'])(?:\\[\s\S]|.)*?\2"""
    r"|\\\n|[-+*/%&|^@<>=!:]=|[][(){}\n]|=(?:[ \t]*[%!])?"
)
_REST_OF_LINE = re.compile(r"(?:\\\n|.)*")
_OPTIONS = re.compile(r"\s*(?:(?:-[lsTD]\s+\S+|--?[a-zA-Z][\w-]*)\s+)*")

_RUNNING_ITS_CODE = ("time", "prun", "capture", "debug")
_SETTING_ANYTHING = frozenset(
    "run rerun reset reset_selective paste cpaste edit pylab code_wrap".split()
)
_WITHOUT_A_SIGN = _SETTING_ANYTHING | frozenset(
    """
    aimport alias autoawait autocall automagic autoreload autosave bookmark cat cd clear colors
    conda config cp debug dhist dirs env gui hist history ldir less lf lk ll load load_ext loadpy
    logstart ls lsmagic lx macro mamba man matplotlib micromamba mkdir more mv notebook page pdb
    pdef pdoc pfile pinfo pinfo2 pip popd precision prun psearch psource pushd pwd pycat recall
    reload_ext rm rmdir save sc set_env store sx system tb time timeit unalias unload_ext units uv
    who who_ls whos xdel xmode
    """.split()
)
"""The magics that IPython takes without their `%`, in a cell of one line."""

_NAME = r"[^\W\d]\w*"
_DEFINED = re.compile(rf"\b(?:def|class|as|type)\s+({_NAME})|({_NAME})\s*:=")
_LISTED = re.compile(r"\b(?:import|del|global)\s+(\([^)]*|[^\n;]*)|\bfor\s(.*?)\sin\b")
_TARGETS = re.compile(r"(?:^|[;:])([^\n;#=]*?(?:=[^\n;#=]*?)*)(?<![=!<>])=(?!=)", re.MULTILINE)
_BRACKETED = re.compile(r"""(?<=[\w\])])(?:\[[^][]*\]|\([^()]*\))|"[^"\n]*"|'[^'\n]*'""")
_RECEIVER = re.compile(rf"(?<![\w.])({_NAME})[.\[]|\bout=({_NAME})")


class Plain(NamedTuple):
    text: str
    unseen: dict[int, Unseen]
    """What stands behind the `pass` on each of these lines."""


def plain_cell(text: str) -> Plain:
    lines, unseen = _unindented(text.split("\n")), dict[int, Unseen]()
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        if not (header := _CELL_MAGIC.match(line)):
            break
        unseen[at + 1] = Unseen(Reason.SET_BY_MAGIC, at + 1, _outputs(header[2]))
        lines[at] = f"pass  # {line.strip()}"
        if header[1] not in _RUNNING_ITS_CODE:
            _add_foreign(unseen[at + 1], header[1], "\n".join(lines[at + 1 :]))
            return Plain("\n".join(lines[: at + 1]), unseen)
        lines[at + 1 :] = _unindented(lines[at + 1 :])
    code = [at for at, it in enumerate(lines) if it.strip() and at + 1 not in unseen]
    bare = _AUTOMAGIC.fullmatch(lines[code[0]]) if len(code) == 1 else None
    if bare and bare[1] in _WITHOUT_A_SIGN:
        lines[code[0]] = f"%{lines[code[0]].lstrip()}"
    return Plain("".join(_statements("\n".join(lines), unseen)), unseen)


def has_cell_magic(text: str) -> bool:
    return bool(_CELL_MAGIC.match(text))


def first_code_line(text: str) -> int:
    """Return the line that Python counts as the first, after any blank lines and `%%` headers."""
    lines = enumerate(text.split("\n"), 1)
    return next((at for at, it in lines if it.strip() and not _CELL_MAGIC.match(it)), 1)


def unread(text: str, reason: Reason, line: int = 1) -> Unseen:
    """Return what stands for a text that cannot be parsed: all that it seems to set."""
    names = {it for found in _DEFINED.findall(text) for it in found if it}
    listed = [it for found in _LISTED.findall(text) for it in found]
    for part in (*listed, *_TARGETS.findall(text)):
        while _BRACKETED.search(part):
            part = _BRACKETED.sub("", part)
        names.update(re.findall(rf"(?<![\w.]){_NAME}(?![\w.])", part.partition("(")[0] or part))
    if re.search(r"import\s*\*|%run\b|\bexec\(", text):
        names.add(ANY_NAME)
    receivers = {it for found in _RECEIVER.findall(text) for it in found if it}
    return Unseen(reason, line, names, names | receivers)


def _unindented(lines: list[str]) -> list[str]:
    """Take off the prompts of pasted code, and the indentation that its first line has."""
    first = [it for it in lines if it.strip()][:2]
    for prompt in _PROMPTS:
        if first and prompt.match(first[0]) and first[0].strip() != "...":
            lines = [it[found.end() :] if (found := prompt.match(it)) else it for it in lines]
    start = next((it for it in lines if it.strip()), "")
    return [it.removeprefix(start[: len(start) - len(start.lstrip())]) for it in lines]


def _outputs(arguments: str) -> list[str]:
    """Return the variables that a magic's arguments may name, as in `%%bash --out listing`."""
    words = re.split(r"[\s,]+", re.sub(r"(?:^|\s)(?:-i|--input)\s+\S+", " ", arguments))
    return [it for it in words if it.isidentifier()]


def _add_foreign(unseen: Unseen, magic: str, body: str) -> None:
    if magic == "timeit":
        unseen.names, unseen.touched = [], _stored_into(body)
    elif magic.startswith(("cython", "pythran")):
        unseen.names += re.findall(rf"^c?p?def\s[^(\n]*?({_NAME})\s*\(", body, re.MULTILINE)
    elif magic in ("writefile", "file"):
        unseen.names = []


def _stored_into(code: str) -> list[str]:
    """`%timeit` keeps its variables to itself, and can only change what others hold."""
    return re.findall(rf"(?<![\w.])({_NAME})[.\[][^\n=(]*(?<![=!<>])=(?!=)", code)


def _statements(text: str, unseen: dict[int, Unseen]) -> Iterator[str]:
    """Yield each logical line as Python. A `%` inside brackets or a string starts no magic."""
    start, line = 0, 1
    while start < len(text):
        rest = _REST_OF_LINE.match(text, start)
        assert rest is not None
        whole, magic = rest[0], _ESCAPED.match(rest[0])
        indent = whole[: len(whole) - len(whole.lstrip())]
        if magic and magic[1] in _RUNNING_ITS_CODE and magic[2].strip(" ?"):
            code = magic[2][len(_OPTIONS.findall(magic[2])[0]) :]
            text = text[:start] + indent + code + text[rest.end() :]
            continue
        if magic or _HELP.fullmatch(whole):
            end = rest.end() + 1
            if magic and magic[1]:
                unseen[line] = _effects(magic[1], magic[2], line)
            shown = whole.strip().partition("\n")[0]
            yield f"{indent}pass  # {shown}" + "\n" * text.count("\n", start, end)
        else:
            end, python = _python(text, start)
            yield python
        start, line = end, line + text.count("\n", start, end)


def _python(text: str, start: int) -> tuple[int, str]:
    """Return the end of a logical line and its text, in which `name = %magic` is made plain."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        depth += (mark in "([{") - (mark in ")]}")
        if mark == "\n" and depth <= 0:
            return token.end(), text[start : token.end()]
        if mark[0] == "=" and mark[-1] in "%!" and depth == 0:
            rest = _REST_OF_LINE.match(text, token.end())
            assert rest is not None
            timed = re.match(r"time\s+(.*)", rest[0], re.DOTALL) if mark[-1] == "%" else None
            value = timed[1] if timed else "__magic__" + "\n" * rest[0].count("\n")
            ending = text[rest.end() : rest.end() + 1]
            return rest.end() + 1, f"{text[start : token.start()]}= {value}{ending}"
    return len(text), text[start:]


def _effects(magic: str, arguments: str, line: int) -> Unseen:
    names = []
    if magic in _SETTING_ANYTHING:
        names = [ANY_NAME]
    elif magic == "store" and "-r" in arguments.split():
        names = _outputs(arguments) or [ANY_NAME]
    elif magic in ("xdel", "sc", "R", "sql", "octave"):
        names = _outputs(arguments.replace("=", " "))
    is_inside = magic in ("rerun", "paste", "cpaste", "edit") or "-i" in arguments.split()
    touched = [ANY_NAME] if is_inside and ANY_NAME in names else []
    return Unseen(
        Reason.SET_BY_MAGIC, line, names, _stored_into(arguments) if magic == "timeit" else touched
    )
