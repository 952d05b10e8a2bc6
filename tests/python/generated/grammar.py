"""Expands the rules in the folder `grammar` into Python text.

| In a rule file    | Meaning                                                                   |
|-------------------|---------------------------------------------------------------------------|
| `== kind name *3` | This starts a rule of that kind. Its name is a label, and `*3` a weight.  |
| `-- text`         | This is a comment.                                                        |
| `$kind`           | This expands a macro of that name, or else a rule drawn from that kind.   |
| `$kind{it=text}`  | The same, with `$it` bound. Bindings are evaluated from right to left.    |
| `@name text`      | This defines a macro that is expanded at each use.                        |
| `@name = text`    | This defines a macro that is expanded once, here.                         |
| `^text`           | This line goes to module level.                                           |
| `x#`              | The `#` becomes a number that is unique to this use of the rule.          |
| `⟦a|b⟧`           | One of the alternatives is drawn.                                         |
| `«right→wrong»`   | This is a possible slip. It stays in the text until `render` resolves it. |
"""

import itertools
import re
from collections import ChainMap, defaultdict
from pathlib import Path

CHOICE = re.compile(r"⟦([^⟦⟧]*)⟧")
SLIP = re.compile(r"«([^«»]*)→([^«»]*)»")
REFERENCE = re.compile(r"\$(\w+)((?:\{\w+=[^{}]*\})*)")
BINDING = re.compile(r"\{(\w+)=([^{}]*)\}")
MACRO = re.compile(r"@(\w+)(?: (= )?(.*))?")


def read_rules():
    """Return the lines of each rule, by kind. A rule is repeated as its weight says."""
    rules = defaultdict(list)
    for path in sorted((Path(__file__).parent / "grammar").glob("*.txt")):
        for block in re.split(r"(?m)^== ", path.read_text(encoding="utf-8"))[1:]:
            header, *lines = block.splitlines()
            kind, _, *weight = header.split()
            lines = [line for line in lines if line and not line.startswith("--")]
            rules[kind] += [lines] * (int(weight[0][1:]) if weight else 1)
    return dict(rules)


RULES = read_rules()


class Expander:
    """Draws rules with `pick`, and collects the lines that they put at module level.

    A scope is a `ChainMap` of macros, each a text or a function that returns one. Its last map
    receives definitions, so they outlast the rule that makes them.
    """

    def __init__(self, pick):
        self.pick = pick
        self.numbers = itertools.count(1)
        self.module = []

    def rule(self, kind, scope):
        lines = self.pick(RULES[kind])
        number = str(next(self.numbers))
        body, module = [], []
        for line in (line.replace("#", number) for line in lines):
            if macro := MACRO.fullmatch(line):
                name, is_eager, text = macro.groups("")
                scope.maps[-1][name] = self.line(text, scope) if is_eager else text
            elif line.startswith("^"):
                module.append(self.line(line[1:], scope))
            else:
                self.module += module
                module = []
                body.append(self.line(line, scope))
        self.module += module
        return "\n".join(filter(str.strip, body))

    def line(self, text, scope):
        while choice := CHOICE.search(text):
            text = text[: choice.start()] + self.pick(choice[1].split("|")) + text[choice.end() :]
        newline = "\n" + " " * (len(text) - len(text.lstrip()))
        return REFERENCE.sub(lambda use: self.reference(use, scope).replace("\n", newline), text)

    def reference(self, use, scope):
        for name, text in reversed(BINDING.findall(use[2])):
            scope = scope.new_child({name: self.line(text, scope)})
        macro = scope.get(use[1])
        if macro is None:
            return self.rule(use[1], scope)
        return macro() if callable(macro) else self.line(macro, scope)

    def expand(self, kind, macros):
        return self.rule(kind, ChainMap(dict(macros)))


def render(text, slip=None):
    """Return the text with the slip of that number made, and all the others avoided."""
    numbers = itertools.count()
    while SLIP.search(text):
        text = SLIP.sub(lambda site: site[2 if next(numbers) == slip else 1], text)
    return "".join(f"{line}\n" for line in text.splitlines() if line.strip())
