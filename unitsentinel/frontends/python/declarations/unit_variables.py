"""Units with variables, as in `"$x / $t"`, with which a stub describes a generic function."""

import ast
import re
from collections import Counter
from fractions import Fraction

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.frontends.python.declarations.specs import Pattern, Power
from unitsentinel.units.registry import Registry

VARIABLE = re.compile(r"\$([^\W\d]\w*)")
_MARK = "_variable_"
_LONGEST = 200
_OPERATIONS = {"delta": "diff", "abs": "abs"}


def read_pattern(text: str, registry: Registry) -> Pattern:
    variables, factors = Counter[tuple[str, str | None]](), ["1"]
    source = VARIABLE.sub(rf"{_MARK}\1", text).replace("^", "**")
    try:
        pending = [(ast.parse(source[:_LONGEST], mode="eval").body, Fraction(1))]
        for node, power in pending:
            match node:
                case ast.Name(name) if name.startswith(_MARK):
                    variables.update({(name.removeprefix(_MARK), None): power})
                case ast.Call(ast.Name(word), [ast.Name(name)], []) if (
                    word in _OPERATIONS and name.startswith(_MARK)
                ):
                    variables.update({(name.removeprefix(_MARK), _OPERATIONS[word]): power})
                case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
                    is_below = isinstance(operator, ast.Div)
                    pending += [(left, power), (right, -power if is_below else power)]
                case ast.BinOp(base, ast.Pow(), exponent) if "e" not in ast.unparse(exponent):
                    pending.append((base, power * Fraction(ast.unparse(exponent).replace(" ", ""))))
                case _:
                    factors.append(f"({ast.unparse(node)})^({power})")
        if len(source) > _LONGEST:
            raise ValueError
    except (SyntaxError, ValueError, ZeroDivisionError):
        message = "join variables and units with `*`, `/` and `^`, as in `$x / s^2`"
        raise UnitError(f"cannot read the unit {quote(text)}: {message}") from None
    powers = tuple(Power(name, Fraction(it), how) for (name, how), it in variables.items() if it)
    return Pattern(powers, registry.unit("*".join(factors[1:] or factors)))
