"""All that a comparison finds, from the interfaces, the normalizations and the computations."""

from collections.abc import Sequence

import attrs

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.comparing import interface
from unitsentinel.comparing.computations import Computations
from unitsentinel.comparing.lineage import Lineages
from unitsentinel.comparing.paths import by_position, label, path_of
from unitsentinel.comparing.plan import Binding, Plan
from unitsentinel.comparing.record import Difference, Drift, Scope
from unitsentinel.comparing.sources import Opened
from unitsentinel.comparing.unheld import unheld_differences
from unitsentinel.frontends.python.computation.reader import computation_of
from unitsentinel.ir.expressions import Path
from unitsentinel.proof.result import Result

_LINEAGE = "normalization-lineage-drift"
_MOST_NAMED = 3
_OLD_PLAN = "the plan pins only the graphs; draft it again, and it will notice every edit"


class Findings:
    """Of training and serving, which have both verified."""

    def __init__(
        self,
        sides: Sequence[Opened],
        results: Sequence[Result],
        plan: Plan,
        scope: Scope,
        budget: Budget,
    ) -> None:
        self.drifts: list[Drift] = []
        self.doubts: list[str] = []
        """The differences that may or may not change the numbers."""
        self.accepted: list[str] = []
        self.warnings: list[str] = []
        self.assumptions: list[str] = []
        self._results, self._plan, self._scope, self._budget = results, plan, scope, budget
        self._contracts = ours, theirs = [*map(interface.contracts, results)]
        self._interface = {
            it: [
                *interface.drifts(
                    it, it.training and ours[it.training], it.serving and theirs[it.serving]
                )
            ]
            for it in plan.bindings
            if scope != "model-input" or all(port.role == "input" for port in it if port)
        }
        self._unused = dict.fromkeys(plan.accepted)
        if all(it.function for it in sides):
            self._of_functions(sides)
        else:
            self._of_graphs(sides)
        self.drifts += [drift for drifts in self._interface.values() for drift in drifts]
        if scope != "normalizations":
            self.warnings += [
                f"`{it}` is accepted, but no difference has that name" for it in self._unused
            ]
        if not plan.pins_sources and any(it.result is not None for it in sides):
            self.assumptions.append(_OLD_PLAN)

    def _of_functions(self, sides: Sequence[Opened]) -> None:
        is_fed = self._scope == "model-input"
        read = [
            computation_of(
                side.function, set(map(path_of, it.graph.inputs)), it.limits, up_to_model=is_fed
            )
            for side, it in zip(sides, self._results, strict=True)
            if side.function
        ]
        if is_fed and not read[1].is_fed:
            where = read[1].site.place()
            raise UndecidedError("unseen-call", f"{where}: serving is not seen to feed one model")
        compared = Computations(
            by_position(read) if is_fed else read, self._results, self._plan, self._budget
        )
        self.warnings += compared.warnings
        self.assumptions += compared.assumptions()
        is_declared = any(
            getattr(it.function and it.function.node, "returns", None) for it in sides
        )
        for binding, drifts in self._interface.items():
            contracts = [self._contracts[at][it] for at, it in enumerate(binding) if it]
            is_stated = is_declared or all(it.declared for it in contracts)
            if is_fed and len(contracts) == 1:
                drifts.clear()  # Training also takes a target, and a difference shows in any case.
            is_count = len(contracts) == 1 and contracts[0].unit.text == "1"
            side = int(binding.training is None)
            if is_count and compared.is_read_by_both(side, path_of(contracts[0].port.value_id)):
                drifts.clear()  # An `int` has the unit 1, and an undeclared column has none.
            self._interface[binding] = [
                it for it in drifts if _matters(it, binding, compared, is_stated=is_stated)
            ]
        differences = [
            it for it in self._open(compared.differences) if not self._follows(it, compared)
        ]
        if differences:
            lineages = Lineages(self._results, self._plan.bindings, self._budget)
            self._report(differences, lineages, are_alike=compared.are_alike and not is_fed)

    def _follows(self, difference: Difference, compared: Computations) -> bool:
        """Return whether a drift of the interface already accounts for a difference."""
        drifting = [binding for binding, drifts in self._interface.items() if drifts]
        paths = [{path_of(port.value_id) for it in drifting if (port := it[at])} for at in (0, 1)]
        return bool(drifting) and all(
            any(
                it[at] in paths[at] or compared.inputs_behind(at, it[at]) & paths[at]
                for at in (0, 1)
            )
            for it in difference.outputs
        )

    def _of_graphs(self, sides: Sequence[Opened]) -> None:
        lineages = Lineages(self._results, self._plan.bindings, self._budget)
        lineages.require_bodies()
        self.assumptions += lineages.assumptions()
        pins = [it.digest for it in sides]
        pairs = [(it.training, it.serving, it.message) for it in lineages.drifts]
        pairs += [
            (it[0] and it[0].value_id, it[1] and it[1].value_id, said)
            for it, said in lineages.others
        ]
        differences = []
        for ours, theirs, words in pairs:
            differences.append(Difference.named(ours, (ours, *pins), words))
            differences[-1].is_scaled = len(differences) <= len(lineages.drifts)
            differences[-1].outputs.append(((str(ours),), (str(theirs),)))
        is_whole, differences = self._scope == "computation", self._open(differences)
        if is_whole and not (differences or any(self._interface.values())):
            unheld, assumed = unheld_differences(sides, self._plan, self._budget)
            differences = self._open(unheld)
            self.assumptions += assumed
        if lineages.has_weights and not (is_whole and all(it.graph.origin for it in sides)):
            self.assumptions.append("the weights of fitted layers are not compared")
        self._report(differences, lineages, are_alike=True)

    def _open(self, differences: Sequence[Difference]) -> list[Difference]:
        """List those that a person has accepted, and return the others."""
        for it in differences:
            if it.name in self._plan.accepted:
                self._unused.pop(it.name, None)
                self.accepted.append(f"{it.name}: {it.message}")
        return [it for it in differences if it.name not in self._plan.accepted]

    def _report(
        self, differences: Sequence[Difference], lineages: Lineages, *, are_alike: bool
    ) -> None:
        """A difference in an output's normalizations gets their code and their words.

        Unless the sides `are_alike`, their graphs differ in more than the numbers do, and those
        words would mislead.
        """
        behind: dict[Path | None, list[Difference]] = {}
        for difference in differences:
            for output, _ in difference.outputs:
                behind.setdefault(output, []).append(difference)
        told = set[str]()
        for drift in lineages.drifts:
            causes = behind.get((str(drift.training),)) or behind.get(
                path_of(str(drift.training)), []
            )
            scaled = [
                it for it in causes if it.is_certain and (it.is_scaled or drift.code != _LINEAGE)
            ]
            if are_alike and len(causes) == len(scaled) == 1:
                self.drifts.append(attrs.evolve(drift, name=scaled[0].name, lines=scaled[0].lines))
                told.add(scaled[0].name)
            elif are_alike and scaled:
                self.drifts.append(drift)
        for it in (it for it in differences if it.name not in told):
            outputs = (label(path) for path, _ in it.outputs if path)
            if self._scope != "normalizations":
                self._add(it, "computation-drift")
            elif it.is_scaled and any(map(lineages.is_normalized, outputs)):
                self._add(it, _LINEAGE)
            else:
                self.assumptions.append(
                    f"outside the normalizations, so not compared: {it.message}"
                )

    def _add(self, difference: Difference, code: str) -> None:
        if not difference.is_certain:
            advice = f"write both sides alike, or accept {difference.name} if they agree"
            self.doubts.append(f"{difference.message}; {advice}")
            return
        (ours, theirs), *others = difference.outputs
        names = [f"`{label(it[0] or it[1] or ())}`" for it in others[:_MOST_NAMED]]
        more = ["others"] if others[_MOST_NAMED:] else []
        also = f"; this also changes {', '.join(names + more)}" if names else ""
        ends = [self._id_of(at, it) for at, it in enumerate((ours, theirs))]
        self.drifts.append(
            Drift(
                code, ends[0], ends[1], difference.message + also, difference.name, difference.lines
            )
        )

    def _id_of(self, side: int, path: Path | None) -> str | None:
        known = (it for it in self._results[side].graph.outputs if path_of(it) == path)
        return next(known, label(path)) if path else None


def _matters(drift: Drift, binding: Binding, compared: Computations, *, is_stated: bool) -> bool:
    """Return whether a drift between the graphs of two functions is one between the functions.

    A graph has an input for a declared column that nothing reads. It has an output for each
    `return` with no declared unit, and none for a bare number.
    """
    ports = [(at, port.role, path_of(port.value_id)) for at, port in enumerate(binding) if port]
    side, role, path = ports[0]
    if len(ports) == 1 and role == "input":
        return compared.is_read(side, path) or not (len(path) > 1 and isinstance(path[-1], str))
    if len(ports) == 1:
        return compared.is_one_sided(side, path)
    if "input" in (role, ports[1][1]):
        return True
    if drift.code == "position-drift":
        return path != ports[1][2]
    return is_stated or any(path in it for other in compared.differences for it in other.outputs)
