"""The verdict on a model with its units."""

import re
from collections.abc import Iterable

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.onnx.declarations import declarations
from unitsentinel.frontends.onnx.files import ModelFile, read_model
from unitsentinel.frontends.onnx.lowering import Lowering
from unitsentinel.frontends.onnx.sites import ModelSite, Where
from unitsentinel.frontends.onnx.stored import Stored
from unitsentinel.frontends.onnx.wording import ModelWording
from unitsentinel.frontends.verdicts import judge_with_emission, undecided
from unitsentinel.graph.operations import GIVEN
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op
from unitsentinel.proof.result import Result
from unitsentinel.units.registry import Registry

_MOST_ROUNDS = 8


class Model:
    """A model is never run. Its result keeps hold of where it is stored, and not of its weights."""

    def __init__(self, source: object, units: object, registry: Registry) -> None:
        self._stored, file = Stored.read(source)
        self._file: ModelFile | None = file
        """The parsed model, which is released after its first use."""
        self._registry, self._units = registry, declarations(file, units, registry)
        self._results: dict[Limits, Result] = {}
        # scikit-learn's exporter names each graph at random.
        name = str(file.proto.graph.name)
        self._name = "model" if re.fullmatch("|[0-9a-f]{32}", name) else name
        self.site = ModelSite(Where(str(file), 1, self._name))

    def under(self, registry: Registry) -> "Model":
        if registry == self._registry:
            return self
        return Model(self._stored.source(), self._units.to_dict(), registry)

    def file(self) -> ModelFile:
        """Read the model again, with its weights."""
        return read_model(self._stored.source())

    def digests(self) -> dict[str, object]:
        return self._stored.digests()

    def result(self, limits: Limits) -> Result:
        if limits not in self._results:
            self._results[limits] = self.judged(limits)[0]
        return self._results[limits]

    def judged(self, limits: Limits) -> tuple[Result, Draft, Emission | None]:
        """Return a fresh verdict, the model's ops, and how they were written as a graph."""
        result, draft, emission = self._judge(limits)
        object.__setattr__(result.graph, "origin", self)
        return result, draft, emission

    @collector_paused()
    def _judge(self, limits: Limits) -> tuple[Result, Draft, Emission | None]:
        file, self._file = self._file or self.file(), None
        draft, budget = Draft(self._name, self._registry), Budget(limits)
        try:
            lowering = Lowering(file, self._units, draft, budget)
        except UndecidedError as error:
            return undecided(draft, self.site, error, limits), draft, None
        provisional = lowering.cells.provisional
        _give_up(draft, _after_open_inputs(draft).intersection(lowering.unruled), provisional)
        for rounds_left in reversed(range(_MOST_ROUNDS + 1)):
            result, emission = judge_with_emission(draft, self.site, limits, budget)
            if not (
                emission and (blamed := _provisional_in_conflict(result, emission, provisional))
            ):
                break
            _give_up(draft, blamed if rounds_left > 1 else list(provisional), provisional)
        return ModelWording(file, self._units, lowering.sites, emission).of(result), draft, emission


def _after_open_inputs(draft: Draft) -> set[Op]:
    """Return the ops that an undeclared input reaches, whose unit might be anything."""
    reached = set[Op]()
    for op in draft.ops:
        if op.unit is None and (op.operation is None or not reached.isdisjoint(op.operands)):
            reached.add(op)
    return reached


def _provisional_in_conflict(
    result: Result, emission: Emission, provisional: dict[Op, str]
) -> list[Op]:
    """Return the ops in a conflict whose rule asks for more than the operator may need."""
    if result.status is not Status.CONFLICT:
        return []
    computed = (member for member in result.constraints if not member.is_declaration)
    in_core = {member.value_id for member in computed}
    faults = {finding.place for finding in result.findings}
    return [
        op
        for op in provisional
        if op in emission.id_of and (emission.id_of[op] in in_core or op.site.place() in faults)
    ]


def _give_up(draft: Draft, ops: Iterable[Op], provisional: dict[Op, str]) -> None:
    """Make the ops unknown, and all that follows, as one op may stand for several units."""
    cause = {it: (it.site, messages.VERBATIM(text=provisional[it])) for it in ops}
    for op in draft.ops if cause else ():
        earlier = next((cause[it] for it in op.operands if it in cause), None)
        if op.operation not in GIVEN and (blame := earlier or cause.get(op)):
            op.site, op.note = cause[op] = blame
            op.operation, op.attribute, op.factor = "opaque", "unsupported-operation", None
            provisional.pop(op, None)
