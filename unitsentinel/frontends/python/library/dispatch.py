"""Choosing the rule for a library's function or method."""

from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Callback,
    Class,
    Columns,
    Duration,
    Function,
    Instance,
    Lazy,
    Method,
    Partial,
    Super,
    Text,
    Value,
    has_layout,
    sequence,
)
from unitsentinel.frontends.python.library import (
    aggregation,
    categories,
    changes,
    curves,
    distributions,
    labelled,
    models,
    networks,
    objects,
    paths,
    readers,
    signatures,
    tables,
    tasks,
    times,
    traits,
)
from unitsentinel.frontends.python.library.applying import (
    apply_labelled,
    apply_numeric,
    apply_structural,
    without_rule,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.numeric_rules import OBJECT_METHODS, RULES
from unitsentinel.frontends.python.library.structural_rules import (
    CONTAINER_METHODS,
    FUTURE_METHODS,
    STRUCTURAL,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.shipped import instance_name, shipped
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes, enums
from unitsentinel.frontends.python.semantics.duck_typing import is_untyped, own_method
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.semantics.handing_out import hand_out
from unitsentinel.frontends.python.semantics.saved_models import models_in
from unitsentinel.frontends.python.semantics.sinks import SINK_METHODS, is_sink
from unitsentinel.frontends.python.semantics.texts import RECASING, recased, showing, trimmed
from unitsentinel.frontends.python.semantics.unmodelled import holds_quantity, unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown


def call_function(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """Call a function by its dotted name."""
    if name in traits.NEVER_RETURNING:
        return BOTTOM
    if name in traits.INSPECTING:
        return no_rule(site)
    if name in paths.NAMES and (
        path := paths.known_path(name, arguments, frame.scope.imports.disk)
    ):
        return path
    if rule := models.function_rule(name):
        return apply_structural(frame, rule, name, arguments, site)
    if is_sink(name):
        return _sink(frame, name, arguments, site)
    if name in traits.SPECIAL_METHODS and arguments.args:
        first, *others = arguments.args
        if result := classes.call_special(frame, first, traits.SPECIAL_METHODS[name], others, site):
            return result
    if rule := STRUCTURAL.get(name):
        return apply_structural(frame, rule, name, arguments, site)
    if rule := labelled.function_rule(name, arguments.args):
        return apply_labelled(frame, rule, name, arguments, site)
    if rule := rule_of(name):
        return apply_numeric(frame, rule, name, arguments, site)
    return readers.as_read(
        frame.run, name, arguments, without_rule(frame, name, arguments, site), site
    )


def rule_of(name: str) -> Rule | None:
    """Return the rule of a function that computes. A stub is read only if the table has none."""
    home, _, bare = name.rpartition(".")
    if rule := RULES.get(name) or (RULES.get(bare) if home in traits.ARRAY_MODULES else None):
        return rule
    if rule := distributions.rule_of(name):
        return rule
    return signatures.stubbed if isinstance(shipped(name), Definition) else None


def has_rule(name: str) -> bool:
    is_listed = name in STRUCTURAL or name in labelled.FUNCTIONS or models.function_rule(name)
    return is_sink(name) or bool(is_listed) or rule_of(name) is not None


def call_method(frame: Frame, method: Method, arguments: Arguments, site: At) -> Value:
    """Call a method by the kind of its object."""
    if own := enums.own_attribute(frame, method.receiver, method.name, site):
        return frame.run.interpreter.call(frame, own, arguments, site)
    if (result := _of_model_or_path(frame, method, arguments, site)) is not None:
        return result
    if cause := own_method(frame, method.receiver, method.name, site):
        given = arguments.after(method.receiver, arguments.nodes.get(-1))
        without_rule(frame, f".{method.name}", given, site)
        return cause
    if rule := labelled.method_rule(frame.run, method, arguments, site):
        given = arguments.after(method.receiver, arguments.nodes.get(-1))
        return apply_labelled(frame, rule, f".{method.name}", given, site)
    return _common_method(frame, method, arguments, site)


def _of_model_or_path(frame: Frame, method: Method, arguments: Arguments, site: At) -> Value | None:
    run, receiver, name = frame.run, method.receiver, f".{method.name}"
    if isinstance(receiver, Text) and name in paths.NAMES:
        return paths.known_path(name, arguments.after(receiver), frame.scope.imports.disk)
    if models_in(run, receiver, site):
        given = arguments.after(receiver, arguments.nodes.get(-1))
        if rule := models.METHODS.get(name):
            return apply_structural(frame, rule, name, given, site)
        return unmodelled_call(frame, arguments.values, site)
    if name == ".load_state_dict" and isinstance(receiver, Instance) and arguments.args:
        return networks.load_weights(frame, receiver, arguments.args[0], site)
    return None


def _common_method(frame: Frame, method: Method, arguments: Arguments, site: At) -> Value:
    """Call a method of a container, an array, a text or an unknown."""
    run, receiver, name = frame.run, method.receiver, f".{method.name}"
    given = arguments.after(receiver, arguments.nodes.get(-1))
    content = run.heap.content(receiver, site)
    if isinstance(receiver, Instance | Super | Class):
        if inherited := _described_method(receiver, name):
            return call_function(frame, inherited, arguments, site)
        return objects.inherited(Call(frame, name, given, site, loads=False))
    if rule := _timing_rule(name, content, arguments):
        return apply_structural(frame, rule, name, given, site)
    if raises([content]):
        return BOTTOM
    if is_sink_call(frame, method, site):
        if name.startswith((".to_", ".write_", ".tofile", ".plot", ".hist")):
            hand_out(run, [receiver], site)
        return _sink(frame, name, arguments, site)
    if name == ".map" and any(
        tables.is_series(run.heap.content(it, site)) for it in arguments.args
    ):
        return apply_numeric(
            frame, aggregation.apply, name, given, site
        )  # The keys may be of any kind.
    match content, name, arguments.values:
        case Text(str(text)), ".split", (Text(str(mark)),) if mark and not arguments.keywords:
            return run.heap.allocate(sequence(map(Text, text.split(mark))))
        case Text(str(text)), ".removeprefix" | ".removesuffix", (Text(str(affix)),):
            return trimmed(text, affix, method.name)
    if isinstance(content, Text) and method.name in RECASING and not arguments.values:
        return recased(content, method.name)
    if isinstance(content, Text | Duration) and name not in traits.OF_TIMES:
        return (
            Text()
            if _are_plain(frame, arguments, site)
            else unmodelled_call(frame, arguments.values, site)
        )
    return _of_data(frame, name, arguments, given, site)


def _of_data(frame: Frame, name: str, arguments: Arguments, given: Arguments, site: At) -> Value:
    """Call a method of a container, an array or an unknown. `given` starts with that object."""
    run = frame.run
    content = run.heap.content(given.args[0], site)
    may_be_member = isinstance(content, Number) and content.value and content.shape is None
    if may_be_member and not _are_plain(frame, arguments, site):
        return without_rule(frame, name, given, site)
    if is_untyped(content) and not _fits_any_type(frame, name, arguments, site):
        return without_rule(frame, name, given, site)
    is_container = isinstance(content, Columns) and content.is_container
    is_list = has_layout(content, Layout.SEQUENCE) or isinstance(content, Lazy)
    may_be_container = (
        isinstance(content, Op) and not content.library and name in traits.ONLY_OF_CONTAINERS
    )
    if (rule := CONTAINER_METHODS.get(name)) and (is_container or is_list or may_be_container):
        return apply_structural(frame, rule, name, given, site)
    if name == ".submit" and arguments.args and isinstance(arguments.args[0], Function):
        return apply_structural(frame, tasks.submitted, name, arguments, site)
    if name == ".pipe":
        return apply_structural(frame, objects.piped, name, given, site)
    if rule := OBJECT_METHODS.get(curves.kind_of(content), {}).get(name):
        return apply_numeric(frame, rule, name, given, site)
    name, rule = _method_rule(name)
    if result := categories.of_text_column(run, content, name, arguments.values, site):
        return result
    if rule and (column := categories.tested_column(run, content, name, site)):
        categories.doubt_numbers(run, arguments.args, site)
        return apply_numeric(frame, rule, name, arguments.after(column), site)
    if isinstance(content, Unknown) and name not in traits.OF_ANY_OBJECT:
        unmodelled_call(frame, arguments.values, site)
        defaults = arguments.args[1:] if name in (".get", ".pop", ".setdefault") else ()
        loaded = (run.load(it, site) for it in defaults)
        return run.join([content, *(it for it in loaded if isinstance(it, Op))], site)
    if rule is None or is_list or isinstance(content, Function | Method | Callback | Partial):
        return without_rule(frame, name, given, site)
    return apply_numeric(frame, rule, name, given, site)


def _fits_any_type(frame: Frame, name: str, arguments: Arguments, site: At) -> bool:
    """Return whether a method's name alone says what it does with the quantities that it gets."""
    if name in traits.UNAMBIGUOUS:
        return True
    checked = arguments.args[:1] if name in (".get", ".pop") else arguments.values
    return _are_plain(frame, Arguments(list(checked), {}), site)


def _timing_rule(name: str, content: Value, arguments: Arguments) -> Rule | None:
    """Return the rule for a method of a future, or for a cast of durations."""
    if tasks.is_future(content):
        return FUTURE_METHODS.get(name)
    return times.cast if name == ".astype" and times.is_cast(content, arguments.values) else None


def _described_method(receiver: Value, name: str) -> str | None:
    """Return the name of a method that an object gets from a class of a shipped stub."""
    ancestry = outline(receiver.kind).ancestry if isinstance(receiver, Instance) else ()
    bases = (it.name for kind in ancestry for it in kind.bases if isinstance(it, External))
    methods = (it + name for it in map(instance_name, bases) if it)
    return next(filter(shipped, methods), None)


def _method_rule(name: str) -> tuple[str, Rule | None]:
    """Return a method's name and rule. Torch's `add_` is `add`, in place."""
    rule = RULES.get(name) or RULES.get(name[1:])
    if not rule and name.endswith("_") and (rule := RULES.get(name[:-1]) or RULES.get(name[1:-1])):
        return name[:-1], changes.in_place(rule)
    return name, rule


def is_sink_call(frame: Frame, callee: Value, site: At) -> bool:
    if isinstance(callee, Method):
        is_text = isinstance(callee.receiver, Text) and callee.name == "join"
        return is_text or (
            callee.name in SINK_METHODS
            and not isinstance(callee.receiver, Instance)
            and not own_method(frame, callee.receiver, callee.name, site)
        )
    return isinstance(callee, External) and is_sink(callee.name)


def _are_plain(frame: Frame, arguments: Arguments, site: At) -> bool:
    return not holds_quantity(frame.run, frame.run.load(sequence(arguments.values), site), site)


def _sink(frame: Frame, name: str, arguments: Arguments, site: At) -> Value:
    """What a sink is given is still computed, and a generator among it is run."""
    for value in arguments.values:
        classes.as_text(frame, value, site)
        hand_out(
            frame.run, [frame.run.load(value, site) if isinstance(value, Lazy) else value], site
        )
        if isinstance(value, Function) and not name.startswith(("builtins.", "unitsentinel.")):
            unmodelled_call(frame, arguments.values, site)  # It may be called with the others.
    if name in ("builtins.str", "builtins.repr", "builtins.format") and arguments.args:
        return showing(frame.run.heap.content(arguments.args[0], site))
    if name.startswith("builtins.") or name in (".format", ".join"):
        return Text()
    return External(
        name if not name.startswith(".") and is_sink(f"{name}.result") else "logging.result"
    )
