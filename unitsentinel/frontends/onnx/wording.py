"""Findings in a model's terms: the node, the module, the columns, and what the exporter did."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import attrs

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.messages import Message
from unitsentinel.frontends.onnx.cells import Cell
from unitsentinel.frontends.onnx.declarations import UNFOLDED, Declarations
from unitsentinel.frontends.onnx.files import ModelFile
from unitsentinel.frontends.onnx.sites import ModelSite
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op
from unitsentinel.proof.result import Result

_MOST_NAMED = 4
_MOST_FOLLOWED = 256
_NAMELESS = re.compile(r"val_\d+|scalar_tensor_default\w*|onnx::\w+|(.*/)?Constant\w*|mul(_\d+)?")
_FOLDED = messages.FOLDED(how=UNFOLDED)


@attrs.frozen
class ModelWording:
    file: ModelFile
    units: Declarations
    sites: Mapping[Place, ModelSite]
    emission: Emission | None

    def of(self, result: Result) -> Result:
        """Reword a result. A finding that many columns of one node share is given once."""
        groups = defaultdict[object, list[Finding]](list)
        for finding in result.findings:
            site = self.sites.get(finding.place)
            is_node = site and site.where.operator and not site.is_result
            groups[(site.where, finding.claim) if site and is_node else finding].append(finding)
        worded = {group[0]: self._finding(group) for group in groups.values()}
        claims = {(old.place, old.claim): new.claim for old, new in worded.items()}
        result = attrs.evolve(
            result,
            findings=tuple(worded.values()),
            warnings=tuple(
                attrs.evolve(note, claim=claims[note.place, note.claim])
                for note in result.warnings
                if note.place and (note.place, note.claim) in claims
            ),
            assumptions=tuple(self._assumption(it, result) for it in result.assumptions),
        )
        first = result or result.findings[0]
        return attrs.evolve(result, message=first.message, hint=first.hint)

    def _finding(self, group: Sequence[Finding]) -> Finding:
        finding, claim = group[0], group[0].claim
        if (site := self.sites.get(finding.place)) is None:
            return finding
        if site.where.operator:
            cells = (cell for member in group for cell in self.sites[member.place].cells)
            quoted = (f"`{name}`" for name in _sources(cells))
            sources = _listed(name for name in quoted if not claim.mentions(name))
            claim = messages.IN_NODE(claim=claim, node=site.where)
            if sources:
                claim = messages.FED_BY(claim=claim, sources=sources)
        return attrs.evolve(finding, claim=claim, advice=self._advice(finding))

    def _advice(self, finding: Finding) -> Message | None:
        advice = finding.advice
        if finding.level == "underconstrained":
            if self.units.origin or not self.file.path:
                return None
            return messages.WRITE_UNITS_FILE(path=shlex.quote(str(self.file.path)))
        if finding.code == codes.UNSUPPORTED_OPERATION:
            return None
        if finding.level != "conflict":
            return advice
        behind = _behind(self.sites[finding.place].cells)
        fitted = next((op for op in behind if op.operation in ("scaler", "fitted")), None)
        if fitted and not advice and isinstance(fitted.site, ModelSite):
            return messages.COUNTS_AS_FITTED(node=fitted.site.where)
        if self.file.proto.producer_name != "pytorch":
            return advice
        if advice and advice.template is messages.DECLARE_LITERAL:
            literal = advice.arguments["site"]
            if isinstance(literal, ModelSite) and _NAMELESS.fullmatch(literal.constant):
                return messages.IF_BUFFER(hint=advice, folded=_FOLDED)
        if shared := self._shared_constant(behind):
            cause = messages.IF_MERGED(name=shared, folded=_FOLDED)
            return messages.BOTH(first=advice, second=cause) if advice else cause
        return advice

    def _shared_constant(self, ops: Iterable[Op]) -> str | None:
        """Return the name of a declared constant among the ops that several nodes use."""
        uses = Counter(name for node in self.file.proto.graph.node for name in node.input)
        names = (it.name or "" for it in ops if it.operation == "constant")
        return next((it for it in names if it in self.units.constants and uses[it] > 1), None)

    def _assumption(self, note: Note, result: Result) -> Note:
        site = note.place and self.sites.get(note.place)
        if not (site and self.emission):
            return note
        op, ids = self.emission.op_of[note.subject], self.emission.id_of
        if note.code == codes.ASSUMED_UNIT:
            subject = f"the fitted result at {site.where}"
            claim = messages.TAKEN_TO_BE(subject=subject, unit=result.units[note.subject])
        elif note.code == codes.CONVERSION:
            claim = messages.IN_NODE(claim=note.claim, node=site.where)
        else:
            fed = (_described(operand, result.units[ids[operand]].text) for operand in op.operands)
            claim = messages.FITTED_TO(subject=site.where, inputs=_listed(fed))
        return attrs.evolve(note, claim=claim)


def _described(op: Op, unit: str) -> str:
    if op.operation == "scaler":
        return "scaled values"
    sources = _listed(f"`{it}`" for it in _sources([op]))
    if op.operation in (None, "column"):
        return sources if unit == "1" else f"{sources} in {unit}"
    value = "a plain number" if unit == "1" else f"a value in {unit}"
    return f"{value} (from {sources})" if sources else value


def _behind(cells: Iterable[Cell]) -> list[Op]:
    """Return the nearest ops that the cells come from, as far back as the input columns."""
    ops = [it for it in cells if isinstance(it, Op)][:_MOST_FOLLOWED]
    seen = set(ops)
    for op in ops:
        if op.operation != "column" and len(ops) < _MOST_FOLLOWED:
            fresh = [it for it in dict.fromkeys(op.operands[:_MOST_FOLLOWED]) if it not in seen]
            seen.update(fresh)
            ops += fresh
    return ops


def _sources(cells: Iterable[Cell]) -> list[str]:
    """Return the names of the input columns that the cells come from."""
    columns = (it for it in _behind(cells) if it.operation in (None, "column"))
    return [str(it.name) for it in sorted(columns, key=lambda it: it.serial)]


def _listed(items: Iterable[str]) -> str:
    items = list(dict.fromkeys(items))
    return ", ".join(items[:_MOST_NAMED]) + (" and others" if len(items) > _MOST_NAMED else "")
