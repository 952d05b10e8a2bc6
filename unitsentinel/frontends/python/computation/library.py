"""Calls of libraries. One with no rule stays a call, with all of its arguments and their forms."""

import re

from unitsentinel.frontends.python.computation import (
    containers,
    numerics,
    scalars,
    tables,
    times,
)
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.objects import dumped
from unitsentinel.frontends.python.computation.opaque import (
    VARYING,
    after_call,
    captured,
    doubt,
    frozen,
    frozen_arguments,
    library_call,
    sharing,
)
from unitsentinel.frontends.python.computation.values import (
    Function,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.fingerprints.text import text_of
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.ir.expressions import Expr, Form, Sort

_PURE = frozenset(
    "builtins numpy math cmath torch jax scipy pandas statistics datetime operator".split()
)
_IN_PLACE = frozenset(
    "put put_along_axis putmask place copyto fill_diagonal at next setattr delattr".split()
)
_CHANGING_OPERATORS = re.compile(r"operator\.(__)?(i(?!ndex|nv|s_)|setitem|delitem)")
_UNFILLED = ("numpy.empty", "numpy.empty_like", "torch.empty", "torch.empty_like")
"""An entry that is never set holds whatever was in memory."""
_RANDOM = ("torch.normal", "torch.bernoulli", "torch.multinomial", "torch.poisson")
_REFLECTIVE = ("builtins.locals", "builtins.globals", "builtins.eval", "builtins.exec")
_READERS = ("open", "load", "read", "genfromtxt", "fromfile", "getenv")
_SUMMARIES = dict.fromkeys(("ptp", "prod", "argmax", "argmin", "count_nonzero", "average"), 1)
_SUMMARIES |= dict.fromkeys(("percentile", "quantile", "nanpercentile", "nanquantile"), 2)
"""These give one number, if they have just this many arguments."""
_NOT_NUMBERS = ("matrix", "asmatrix", "mat", "dtype", "shape", "datetime64", "split", "nonzero")
_TESTS = ("is", "logical", "all", "any")


def call_library(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    if name in (*_REFLECTIVE, "pandas.eval"):
        raise UnfollowedError
    package, _, last = name.rpartition(".")
    result = None
    if package == "builtins":
        result = containers.builtin(frame, last, arguments, site)
        result = result or scalars.builtin(frame, last, arguments, site)
    elif package in numerics.PACKAGES:
        result = numerics.function(frame, package, last, arguments, site)
    return (
        result
        or _other(frame, name, arguments, site)
        or _without_rule(frame, name, arguments, site)
    )


def _other(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    given = arguments.values
    if name in ("dataclasses.asdict", "attrs.asdict", "builtins.vars") and len(given) == 1:
        return dumped(frame, given[0], is_shared=name == "builtins.vars")
    key = frame.key(given[1]) if len(given) == 2 else None
    if name == "builtins.getattr" and isinstance(key, str):
        return frame.reading.follower.attribute(frame, given[0], key, site)
    if name == "typing.cast" and len(given) == 2:
        return given[1]
    if name in ("pandas.DataFrame", "pandas.DataFrame.from_records"):
        return tables.data_frame(frame, arguments, site)
    if not name.startswith(("pandas.", "numpy.", "datetime.")):
        return None
    return times.function(frame.make, name, *frozen_arguments(frame, arguments, site), site)


def _without_rule(frame: Frame, name: str, arguments: Arguments, site: At) -> Expr:
    words = name.split(".")
    package, last, first = words[0], words[-1], next(iter(arguments.values), None)
    is_lazy = name in ("builtins.map", "builtins.filter")
    if is_lazy and isinstance(first, Function) and captured(frame, first):
        return doubt(frame, site)  # It reads those variables only once it is used.
    result = library_call(frame, name, arguments, site)
    _describe(result, package, last, has_keywords=bool(arguments.keywords))
    if package == "os":
        result = _in_environment(frame, result)
    if (
        name in (*_RANDOM, *_UNFILLED)
        or not VARYING.isdisjoint(words)
        or _varies(frame, last, arguments, site)
    ):
        result = frame.make.new("varying", (result,), site, (name,))
    if package not in _PURE or last.startswith(_READERS):
        result.assumption = (
            f"`{site.text()}` is not seen, and is taken to be the same on both sides"
        )
    is_pure = (package in _PURE or is_sink(name)) and last not in (*_IN_PLACE, "shuffle")
    changed = [] if is_pure and not _CHANGING_OPERATORS.match(name) else arguments.values
    if package in ("numpy", "scipy"):
        changed += numerics.overwritten(frame, last, arguments.positional)
    after_call(frame, result, arguments, site, changed)
    return sharing(frame, result, arguments.values)


def _describe(call: Expr, package: str, name: str, *, has_keywords: bool) -> None:
    """Give a call with no rule the form and the sort that its name makes sure."""
    takes_numbers = call.operands and all(
        it.sort is Sort.NUMBER or it.is_fixed for it in call.operands
    )
    is_numeric = not (name.endswith(_NOT_NUMBERS) or name.startswith(_TESTS))
    if package in ("numpy", "math", "torch") and takes_numbers and is_numeric:
        call.sort = Sort.NUMBER
    if (package, name) == ("builtins", "len"):
        call.form, call.sort = Form.SCALAR, Sort.NUMBER
    elif package == "math":
        call.form = Form.SCALAR
    elif package == "numpy" and len(call.operands) == _SUMMARIES.get(name) and not has_keywords:
        call.form = Form.BROADCAST if all(it.known for it in call.operands[1:]) else call.form


def _in_environment(frame: Frame, call: Expr) -> Expr:
    """Return a call of `os`, after each line of the program that sets `os.environ`."""
    for module, statement in frame.reading.program.library_settings:
        if "environ" in (text := text_of([statement], {})):
            call = frame.make.new(
                "unfollowed", (call,), At(module.blocks[0][0], statement), (text,)
            )
    return call


def _varies(frame: Frame, name: str, arguments: Arguments, site: At) -> bool:
    """Return whether a call reads the clock, or takes a set in its own order."""
    given = [frozen(frame, it, site).original for it in arguments.values]
    is_ordering = name in ("list", "tuple", "enumerate", "zip", "iter", "array")
    has_set = any(it.detail[:1] in (("set",), ("builtins.set",)) for it in given)
    return (is_ordering and has_set) or any(it.text in ("now", "today") for it in given)
