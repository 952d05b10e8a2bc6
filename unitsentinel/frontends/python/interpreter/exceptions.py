"""`try` and `with`. A handler sees every state in which the block before it can raise."""

import ast
import functools
import re
from collections.abc import Callable, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.domain.journal import Catcher, Changes
from unitsentinel.frontends.python.domain.values import NONE, Choice, Instance, Lazy, Text, Value
from unitsentinel.frontends.python.interpreter.assigning import assign, bind
from unitsentinel.frontends.python.interpreter.blank_tests import note_failed
from unitsentinel.frontends.python.interpreter.managers import is_manager
from unitsentinel.frontends.python.modules.scopes import Definition, External, Meaning, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import statements
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.branches import branches, for_each
from unitsentinel.frontends.python.semantics.declared import declared_instance
from unitsentinel.frontends.python.semantics.frames import Cleanup, Frame, Loop, no_rule
from unitsentinel.frontends.python.semantics.iteration import element
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.storage import check_lent
from unitsentinel.ir.values import Unknown

_LOOKUPS = [External(f"builtins.{it}Error") for it in ("Key", "Index", "Lookup")]
_NEVER_SWALLOWING = re.compile(
    r"builtins\.open|\.open$|errstate|printoptions|no_grad|enable_grad|inference_mode|autocast"
    r"|catch_warnings|^tempfile\.|^threading\.|Executor|Pool$|nullcontext|closing|redirect_std"
)


def follow_try(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    handled = functools.partial(_handled, frame, node)
    if not node.finalbody:
        return handled()
    cleanup = Cleanup(functools.partial(frame.exec_block, node.finalbody))
    return _with_cleanup(frame, handled, cleanup, frame.at(node))


def _caught(frame: Frame, block: Callable[[], bool]) -> tuple[Catcher, Changes | None]:
    """Follow a block and undo it. Return its raising states, and the path to its end if any."""
    journal = frame.run.heap.journal
    catcher = journal.start_catching()
    try:
        path = journal.changes(catcher.mark) if block() else None
    finally:
        journal.stop_catching(catcher)
    journal.undo(catcher.mark)
    return catcher, path


def _handled(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    run, site = frame.run, frame.at(node)
    if not node.handlers:
        return frame.exec_block(node.body)
    catcher, path = _caught(frame, functools.partial(frame.exec_block, node.body))

    def completed() -> bool:
        run.heap.merge([path or {}], site)
        return path is not None and frame.exec_block(node.orelse)

    def handle(handler: ast.ExceptHandler) -> bool:
        if isinstance(handler.type, ast.Call | ast.IfExp):
            frame.eval(handler.type)
        if handler.name:
            named = (
                getattr(handler.type, "elts", [handler.type]) if isinstance(node, ast.Try) else []
            )
            kinds = list(map(frame.scope.resolve, named))
            error = declared_instance(run, kinds, handler.name)
            bind(frame, handler.name, error or _undeclared_error(kinds, frame.at(handler)), site)
        tested = frame.tested
        if getattr(handler.type, "id", "") == "TypeError":
            note_failed(frame, node.body[0])
        goes_on = frame.exec_block(handler.body)
        frame.tested = tested
        return goes_on

    def raised(at: int) -> bool:
        caught = node.handlers[at].type
        of_lookups = _are_lookups(frame, getattr(caught, "elts", [caught]) if caught else [])
        run.heap.enter_handler(catcher, site, of_lookups=of_lookups)
        if catcher.can_raise:
            run.heap.journal.may_raise()  # No handler may match.
        elif of_lookups:
            run.heap.merge([run.heap.as_unlikely({}, frame.at(node.body[0]))], site)
        # One group of exceptions may run each of several `except*` handlers in turn.
        later = node.handlers[at + 1 :] if isinstance(node, ast.TryStar) else []
        return handle(node.handlers[at]) and all(
            branches(run, [functools.partial(handle, it), lambda: True], site) for it in later
        )

    return branches(
        run, [completed, *(functools.partial(raised, at) for at in range(len(node.handlers)))], site
    )


def _are_lookups(frame: Frame, errors: Sequence[ast.expr]) -> bool:
    """Return whether they are only what a subscript raises. Nearly anything can raise others."""
    return bool(errors) and all(frame.scope.resolve(it) in _LOOKUPS for it in errors)


def _undeclared_error(kinds: Sequence[Meaning | None], site: At) -> Unknown:
    """One of the project's exceptions may carry a quantity that its class does not declare."""
    own = next((it for it in kinds if isinstance(it, Definition)), None)
    return Unknown(Reason.UNDECLARED_PAYLOAD, site, own.name) if own else no_rule(site)


def _with_cleanup(
    frame: Frame,
    block: Callable[[], bool],
    cleanup: Cleanup,
    site: At,
    *,
    swallows: bool = False,
    doubt: Unknown | None = None,
    of_lookups: bool = False,
) -> bool:
    """Follow a block, and then the cleanup on each way out of it."""
    heap, journal = frame.run.heap, frame.run.heap.journal
    frame.blocks.append(cleanup)
    catcher, path = _caught(frame, block)
    frame.blocks.pop()
    paths = []
    if path is not None:
        heap.merge([path], site)
        if cleanup.run():
            paths.append(journal.changes(catcher.mark))
        journal.undo(catcher.mark)
    if catcher.can_raise:
        heap.enter_handler(catcher, site, doubt, of_lookups=of_lookups)
        if (cleanup.on_error or cleanup.run)():
            check_lent(frame.run, frame.run.thrown, site)
            journal.may_raise()
            if swallows:
                paths.append(journal.changes(catcher.mark))
        journal.undo(catcher.mark)
    heap.merge(paths, site, doubt)
    return bool(paths)


def follow_with(frame: Frame, node: ast.With | ast.AsyncWith, at: int = 0) -> bool:
    if at == len(node.items):
        return frame.exec_block(node.body)
    item, prefix = node.items[at], "__a" if isinstance(node, ast.AsyncWith) else "__"
    manager, site = frame.eval(item.context_expr), frame.at(item.context_expr)
    paused = manager.enter() if isinstance(manager, Lazy) and manager.enter else None
    if paused:
        entered = paused.value
    else:
        entered = for_each(frame.run, manager, lambda it: _entered(frame, it, prefix, site), site)
    if item.optional_vars:
        assign(frame, item.optional_vars, entered, site)
    block = functools.partial(follow_with, frame, node, at + 1)
    swallows = _swallows(frame, manager, item.context_expr, prefix)
    if swallows is False and not isinstance(manager, Instance | Lazy | Choice):
        return block()

    def leave() -> bool:
        for_each(frame.run, manager, lambda it: _left(frame, it, prefix, site), site)
        return True

    doubt = Unknown(Reason.MAY_SWALLOW, site) if swallows is None else None
    cleanup = Cleanup(paused.leave, paused.fail) if paused else Cleanup(leave)
    of_lookups = _are_lookups(frame, getattr(item.context_expr, "args", []))
    return _with_cleanup(
        frame,
        block,
        cleanup,
        frame.at(node),
        swallows=swallows is not False,
        doubt=doubt,
        of_lookups=of_lookups,
    )


def _entered(frame: Frame, manager: Value, prefix: str, site: At) -> Value:
    if isinstance(manager, Lazy):
        return element(frame, manager, site)
    if isinstance(manager, Instance):
        return classes.call_special(frame, manager, f"{prefix}enter__", [], site) or no_rule(site)
    is_file = isinstance(manager, Text) and manager.path is not None
    return manager if is_file or isinstance(manager, Unknown | External) else no_rule(site)


def _left(frame: Frame, manager: Value, prefix: str, site: At) -> Value:
    if isinstance(manager, Lazy):
        return element(frame, manager, site)
    return (
        classes.call_special(frame, manager, f"{prefix}exit__", [no_rule(site)] * 3, site) or NONE
    )


def _swallows(frame: Frame, manager: Value, node: ast.expr, prefix: str) -> bool | None:
    """Return whether the manager can swallow an exception, or None if that is not known."""
    if isinstance(manager, Choice):
        answers = {_swallows(frame, it, node, prefix) for it in manager.options}
        return True in answers or (None if None in answers else False)
    if isinstance(manager, Lazy):
        return manager.swallows
    if isinstance(manager, Instance):
        kinds = classes.possible_kinds(frame.run, manager)
        methods = [outline(it).method(f"{prefix}exit__") for it in kinds]
        exits = [it for method in methods if method for it, _ in statements(method.body)]
        values = [it.value for it in exits if isinstance(it, ast.Return) and it.value]
        return None if None in methods else any(getattr(it, "value", True) for it in values)
    return _swallows_by_name(frame.scope, node)


def generator_swallows(generator: Definition) -> bool | None:
    """Return the same of a generator that `contextmanager` makes a manager of."""
    if not is_manager(generator):
        return False
    nodes = list(ast.walk(generator.node))
    managers = (it.context_expr for it in nodes if isinstance(it, ast.withitem))
    answers = {_swallows_by_name(generator.inner, it) for it in managers}
    if True in answers or any(isinstance(it, ast.ExceptHandler) for it in nodes):
        return True
    return None if None in answers else False


def _swallows_by_name(scope: Scope, node: ast.expr) -> bool | None:
    head = node.func if isinstance(node, ast.Call) else node
    meaning = scope.resolve(head)
    name = meaning.name if isinstance(meaning, External) else f".{getattr(head, 'attr', '')}"
    if name == "contextlib.suppress":
        return True
    return False if _NEVER_SWALLOWING.search(name) or is_sink(name) else None


def unwound(frame: Frame, leave: Callable[[], None], *, to_loop: bool = False) -> bool:
    """Run the cleanups between here and the loop or the caller, and then leave for it."""
    blocks = frame.blocks
    try:
        for at in reversed(range(len(blocks))):
            block = blocks[at]
            if isinstance(block, Loop) and to_loop:
                break
            frame.blocks = blocks[:at]
            if isinstance(block, Cleanup) and not block.run():
                return False
        leave()
    finally:
        frame.blocks = blocks
    return False
