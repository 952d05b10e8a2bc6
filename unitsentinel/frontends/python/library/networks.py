"""The project's own torch modules, once they have loaded weights that have a contract."""

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import has_unit
from unitsentinel.frontends.python.domain.values import NONE, Instance, Method, Ref, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame
from unitsentinel.frontends.python.semantics.relations import require_agreement
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.ir.values import Unknown

_WEIGHTS = "<weights>"


def load_weights(frame: Frame, network: Instance, weights: Value, site: At) -> Value:
    frame.run.heap.write(network.location, _WEIGHTS, weights, site)
    return NONE


def call_object(frame: Frame, callee: Instance | Ref, arguments: Arguments, site: At) -> Value:
    """Call an object of one of the project's classes, or a model of a library's."""
    if isinstance(callee, Instance) and not outline(callee.kind).lookup("__call__"):
        return _call_forward(frame, callee, arguments, site)
    method = get_attribute(frame, callee, "__call__", site)
    return frame.run.interpreter.call(frame, method, arguments, site)


def _call_forward(frame: Frame, network: Instance, arguments: Arguments, site: At) -> Value:
    """Call a module. Its weights know more than a `forward` that declares no unit."""
    run, call = frame.run, frame.run.interpreter.call
    forward = get_attribute(frame, network, "forward", site)
    weights = run.heap.read(network.location, _WEIGHTS, site) if network.is_exact else NONE
    models = models_in(run, weights, site)
    if not models:
        return call(frame, forward, arguments, site)
    method = outline(network.kind).method("forward")
    specs = run.interpreter.declarations.signature(method).values() if method else ()
    has_contract = any(it.contract or it.error for it in models)
    own: Value | None = None
    if any(map(has_unit, specs)) or not has_contract:
        own = call(frame, forward, arguments, site)
        if not (has_contract or isinstance(own, Unknown)):
            return own
    recorded = call(frame, Method("forward", weights, site), arguments, site)
    if own is None or isinstance(own, Unknown):
        return recorded
    require_agreement(run, run.join([own, recorded], site), site)
    return own
