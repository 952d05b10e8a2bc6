"""Findings in a model's terms: the node, the module, the columns, and what the exporter did."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import attrs

from unitsentinel.base.spans import Finding, Place
from unitsentinel.frontends.onnx.declarations import UNFOLDED, Declarations
from unitsentinel.frontends.onnx.files import ModelFile
from unitsentinel.frontends.onnx.sites import At
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op, Operand as Value
from unitsentinel.result import Note, Result

_MOST_NAMED = 4
_MOST_FOLLOWED = 256
_NAMELESS = re.compile(r"val_\d+|scalar_tensor_default\w*|onnx::\w+|(.*/)?Constant\w*|mul(_\d+)?")
_FOLDED = f"the exporter folds and merges constants. Register each as a buffer, and {UNFOLDED}"


@attrs.frozen
class Wording:
    file: ModelFile
    units: Declarations
    sites: Mapping[Place, At]
    emission: Emission | None

    def of(self, result: Result) -> Result:
        """The same finding in many columns of a node is said once."""
        groups = defaultdict[object, list[Finding]](list)
        for finding in result.findings:
            site = self.sites.get(finding.place)
            is_node = site and site.where.operator and not site.is_result
            groups[(site.where, finding.message) if site and is_node else finding].append(finding)
        worded = {group[0]: self._finding(group) for group in groups.values()}
        by_text = {(old.place, old.message): new.message for old, new in worded.items()}
        result = attrs.evolve(
            result,
            findings=tuple(worded.values()),
            warnings=tuple(
                attrs.evolve(it, message=by_text[it.place, it.message])
                for it in result.warnings
                if it.place and (it.place, it.message) in by_text
            ),
            assumptions=tuple(self._assumption(it, result) for it in result.assumptions),
        )
        first = result or result.findings[0]
        return attrs.evolve(result, message=first.message, hint=first.hint)

    def _finding(self, group: Sequence[Finding]) -> Finding:
        finding, message = group[0], group[0].message
        if (site := self.sites.get(finding.place)) is None:
            return finding
        if site.where.operator:
            cells = (cell for it in group for cell in self.sites[it.place].cells)
            sources = _listed(f"`{it}`" for it in _sources(cells) if f"`{it}`" not in message)
            message += f", in {site.where}" + (f", fed by {sources}" if sources else "")
        return attrs.evolve(finding, message=message, hint=self._hint(finding))

    def _hint(self, finding: Finding) -> str | None:
        if finding.level == "underconstrained":
            if self.units.origin or not self.file.path:
                return None
            return (
                f"`unitsentinel units {shlex.quote(str(self.file.path))}` writes a file to fill in"
            )
        if finding.code == "unsupported-operation":
            return None
        if finding.level != "conflict":
            return finding.hint
        behind = _behind(self.sites[finding.place].cells)
        fitted = next((it for it in behind if it.operation in ("scaler", "fitted")), None)
        if fitted and not finding.hint and isinstance(fitted.site, At):
            return (
                f"the constants of {fitted.site.where} count as fitted, so its result is plain; "
                'if they have a unit, give it under "constants"'
            )
        if self.file.proto.producer_name != "pytorch":
            return finding.hint
        suggested = re.search(r'"constants": {"(.*)": ', finding.hint or "")
        if suggested and _NAMELESS.fullmatch(suggested[1]):
            return f"{finding.hint}. If it is a buffer, or a product of some, {_FOLDED}"
        if shared := self._shared_constant(behind):
            cause = f"if `{shared}` stands for two equal constants, {_FOLDED}"
            return f"{finding.hint}; {cause}" if finding.hint else cause
        return finding.hint

    def _shared_constant(self, ops: Iterable[Op]) -> str | None:
        """A declared constant that several nodes use."""
        uses = Counter(name for node in self.file.proto.graph.node for name in node.input)
        names = (it.name or "" for it in ops if it.operation == "constant")
        return next((it for it in names if it in self.units.constants and uses[it] > 1), None)

    def _assumption(self, note: Note, result: Result) -> Note:
        site = note.place and self.sites.get(note.place)
        if not (site and self.emission):
            return note
        op, ids = self.emission.op_of[note.subject], self.emission.id_of
        if note.code == "assumed-unit":
            message = (
                f"the fitted result at {site.where} is taken to be {result.units[note.subject]}"
            )
            return attrs.evolve(note, message=message)
        if note.code == "conversion":
            return attrs.evolve(note, message=f"{note.message}, in {site.where}")
        fed = _listed(_described(it, result.units[ids[it]].text) for it in op.operands)
        return attrs.evolve(note, message=f"{site.where} was fitted to {fed}")


def _described(op: Op, unit: str) -> str:
    if op.operation == "scaler":
        return "scaled values"
    sources = _listed(f"`{it}`" for it in _sources([op]))
    if op.operation in (None, "column"):
        return sources if unit == "1" else f"{sources} in {unit}"
    value = "a plain number" if unit == "1" else f"a value in {unit}"
    return f"{value} (from {sources})" if sources else value


def _behind(cells: Iterable[Value]) -> list[Op]:
    """The nearest ops that the cells come from, as far back as the columns."""
    found = [it for it in cells if isinstance(it, Op)][:_MOST_FOLLOWED]
    seen = set(found)
    for op in found:
        if op.operation != "column" and len(found) < _MOST_FOLLOWED:
            fresh = [it for it in dict.fromkeys(op.operands[:_MOST_FOLLOWED]) if it not in seen]
            seen.update(fresh)
            found += fresh
    return found


def _sources(cells: Iterable[Value]) -> list[str]:
    """The names of the input columns behind the cells."""
    columns = (it for it in _behind(cells) if it.operation in (None, "column"))
    return [str(it.name) for it in sorted(columns, key=lambda it: it.serial)]


def _listed(items: Iterable[str]) -> str:
    items = list(dict.fromkeys(items))
    return ", ".join(items[:_MOST_NAMED]) + " and others" * (len(items) > _MOST_NAMED)
