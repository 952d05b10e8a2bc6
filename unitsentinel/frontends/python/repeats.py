"""A helper's own conflict, which is met again in each caller that follows its body."""

from collections.abc import Callable, Collection, Iterator

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.doubtful import give_up
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.syntax import DEFS
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Unknown
from unitsentinel.proof.result import Result


def repeated(
    function: Definition,
    result: Result,
    followed: Collection[Definition],
    own_result: Callable[[Definition], Result | None],
) -> dict[Place, Definition]:
    """Return the places of the conflicts that a followed helper reports by itself."""
    helpers = [function, *(it for it in followed if isinstance(it.node, DEFS))]
    owners = dict[Place, Definition]()
    for place in _conflicts(result):
        around = (it for it in helpers if _holds(it, place))
        owner = max(around, key=lambda it: it.line, default=function)
        if owner is not function and place in (own := [*_conflicts(own_result(owner))]):
            owners |= {it: owner for it in own if _holds(owner, it)}
    return owners


def leave_out(draft: Draft, owners: dict[Place, Definition]) -> None:
    """Give up the ops at these places, so that only the caller's own conflicts are left."""
    ops = [op for op in draft.ops if op.operands and op.site.place() in owners]
    for op in ops:
        op.doubt = Unknown(Reason.HELPER_CONFLICTS, op.site, owners[op.site.place()].name)
    give_up(ops)


def _conflicts(result: Result | None) -> Iterator[Place]:
    findings = () if result is None else result.findings
    return (it.place for it in findings if it.level == "conflict" and it.place)


def _holds(function: Definition, place: Place) -> bool:
    source, last = function.source, getattr(function.node, "end_lineno", 0)
    is_in_file = (source.path, source.cell) == (place.path, place.cell)
    return is_in_file and function.line <= (place.line or 0) <= last
