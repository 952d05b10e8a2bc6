"""Whether an object of unknown type may be of one of the project's classes, and not a library's."""

import itertools

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import is_property, outline
from unitsentinel.frontends.python.declarations.signatures import member_specs
from unitsentinel.frontends.python.declarations.specs import mentions_unit
from unitsentinel.frontends.python.domain.values import Method, Value, is_inferred
from unitsentinel.frontends.python.modules.running import per_scope
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import positional
from unitsentinel.frontends.python.semantics.frames import Frame
from unitsentinel.frontends.python.semantics.sinks import SINK_METHODS
from unitsentinel.ir.values import Op, Unknown

_PASSING_ON = ("identity", "equate", "select")
_FURTHEST = 32


def is_untyped(content: Value) -> bool:
    """Return whether it may be an input of which not even the kind is known, or a copy of one."""
    pending = [content]
    for op in itertools.islice(pending, _FURTHEST):
        if isinstance(op, Op) and not (op.scalar or op.library or op.unit):
            if is_inferred(op):
                return True
            pending += op.operands if op.operation in _PASSING_ON else ()
    return False


def own_method(frame: Frame, holder: Value, name: str, site: At) -> Unknown | None:
    """Return why a method has no rule, if its object may be of a class that defines it.

    A method that calls its own name on another object most often wraps a library's.
    """
    content = frame.run.heap.content(holder, site)
    if not (is_untyped(content) or isinstance(content, Unknown | Method)):
        return None
    for kind in classes_in_sight(frame.scope.module):
        method = kind.inner.own(name) if kind.inner.binds(name) else None
        if not isinstance(method, Definition) or method is frame.scope.definition:
            continue
        if not is_property(method) and (name not in SINK_METHODS or _takes_data(frame, method)):
            return Unknown(Reason.MAY_BE_OWN, site, f"{kind.own_name}.{name}")
    return None


def _takes_data(frame: Frame, method: Definition) -> bool:
    """A method such as `plot` that needs no argument and states no unit only shows its object."""
    formal, specs = method.arguments, frame.run.interpreter.declarations.signature(method)
    is_given = len(positional(formal)) - len(formal.defaults) > 1
    return is_given or any(map(mentions_unit, specs.values()))


def own_field(frame: Frame, holder: Value, name: str, site: At) -> Unknown | None:
    """Return why an attribute has no rule, if it may be a field or a property that has a unit."""
    if not is_untyped(frame.run.heap.content(holder, site)):
        return None
    declarations = frame.run.interpreter.declarations
    for kind in classes_in_sight(frame.scope.module):
        specs = member_specs(declarations, kind, name)
        if "return" in specs and mentions_unit(specs["return"]):
            return Unknown(Reason.MAY_BE_OWN, site, f"{kind.own_name}.{name}")
    return None


@per_scope
def classes_in_sight(module: Scope) -> list[Definition]:
    """Return the classes of a module and of the modules that it imports, and their bases."""
    kinds = (it for scope in {module, *module.imported_modules()} for it in scope.definitions())
    with_bases = (base for it in kinds if it.is_class for base in outline(it).ancestry)
    return sorted({*with_bases}, key=lambda it: (it.name, it.source.path, it.line))
