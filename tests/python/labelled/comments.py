"""Reads and writes the comments that say which findings a labelled program must have.

A comment such as `# error: [scale]` stands at the end of the line that is blamed. If it does not
fit there, it stands alone on the line above.
"""

import re

COMMENT = re.compile(r"\s*# (error|warning|unknown|underconstrained): \[([\w-]+)\]")
LINE_LENGTH = 100


def read(text):
    """Return the line number, level and code that each comment expects."""
    expected, pending = [], []
    for number, line in enumerate(text.splitlines(), 1):
        pending += COMMENT.findall(line)
        if COMMENT.sub("", line):
            expected += [(number, *it) for it in pending]
            pending = []
    return sorted(expected + [(0, *it) for it in pending])


def write(text, findings):
    """Return the text with comments for these findings, in place of those that it has."""
    lines = []
    for number, line in enumerate(text.splitlines(), 1):
        bare = COMMENT.sub("", line)
        if line and not bare:
            continue
        comments = [f"# {level}: [{code}]" for at, level, code in findings if at == number]
        if len(joined := "  ".join([bare, *comments])) <= LINE_LENGTH:
            lines.append(joined)
        else:
            indent = bare.removesuffix(bare.lstrip())
            lines += [*(indent + it for it in comments), bare]
    return "".join(f"{line}\n" for line in lines)
