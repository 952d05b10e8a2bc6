"""The result of a comparison, and its canonical document."""

import os
from pathlib import Path
from types import NoneType
from typing import Any, Literal

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.budgets import MAX_LIMIT, Limits
from unitsentinel.base.canonical import TEXT, columns, expect, fields, texts
from unitsentinel.base.errors import PlanError, quote
from unitsentinel.base.files import write_new_file
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.report import markup
from unitsentinel.report.terminal import as_text, first_lines
from unitsentinel.report.text import as_html

SCHEMA = "unitsentinel.comparison/v1"
MAX_BYTES = 32 * 2**20
CODES = (
    "missing-in-serving",
    "extra-in-serving",
    "role-drift",
    "position-drift",
    "dtype-drift",
    "shape-drift",
    "explicit-unit-drift",
    "dimension-drift",
    "kind-drift",
    "scale-drift",
    "offset-drift",
    "normalization-lineage-drift",
)

_FIXED = {"schema": SCHEMA, "authentication": "not-provided"}
_TEXTS = ("status", "message", "plan_sha256", "registry_sha256", "verifier")
_NAME = (str, NoneType)


@attrs.frozen
class Drift:
    code: str
    training: str | None
    """The id of the input or output, and None if that side lacks it. Likewise `serving`."""
    serving: str | None
    message: str

    @property
    def subject(self) -> str:
        return " → ".join(f"`{it}`" for it in dict.fromkeys((self.training, self.serving)) if it)


@attrs.frozen
class Side:
    graph_id: str
    sha256: str
    status: str


@attrs.frozen(kw_only=True, repr=False)
class Comparison:
    """Whether serving matches training. It is true only when they are compatible."""

    status: Literal["compatible", "drift", "indeterminate"]
    message: str
    reason: str | None = None
    """When indeterminate: a code for why."""
    drifts: tuple[Drift, ...] = ()
    warnings: tuple[str, ...] = ()
    """Differences that have no drift code, and may still change the numbers."""
    assumptions: tuple[str, ...] = ()
    training: Side
    serving: Side
    plan_sha256: str
    registry_sha256: str
    limits: Limits
    verifier: str

    def __bool__(self) -> bool:
        return self.status == "compatible"

    def __repr__(self) -> str:
        reason = f" [{self.reason}]" if self.reason else ""
        lines = [f"  {drift.code}: {drift.subject}: {drift.message}" for drift in self.drifts]
        lines += (f"  warning: {warning}" for warning in self.warnings)
        lines += (f"  assumed: {assumption}" for assumption in self.assumptions)
        return as_text([f"{self.status}: {self.message}{reason}", *first_lines(lines)])

    def _repr_html_(self) -> str:
        rows = [
            (as_html(drift.code), markup.prose(drift.subject), markup.prose(drift.message))
            for drift in self.drifts
        ]
        return markup.framed(
            f'<div class="us-{self.status}">'
            f"<p>{markup.level(self.status)} {markup.prose(self.message)}</p>"
            f"{markup.table(('Drift', 'Value', 'What differs'), rows)}"
            f"{markup.listed('Warnings', list(map(markup.prose, self.warnings)))}"
            f"{markup.listed('Assumptions', list(map(markup.prose, self.assumptions)))}</div>"
        )

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` prints."""
        claims = _FIXED | attrs.asdict(self)
        claims |= {key: list(claims[key]) for key in ("drifts", "warnings", "assumptions")}
        return claims | {"result_sha256": canonical.sha256(canonical.dumps(claims))}

    @property
    def data(self) -> bytes:
        """The canonical bytes of that record."""
        if len(data := canonical.dumps(self.to_dict())) > MAX_BYTES:
            raise PlanError(f"the result would be over the limit of {MAX_BYTES:,} bytes")
        return data

    def write(self, path: str | os.PathLike[str]) -> None:
        """Create a file that only its owner can read. An existing file is never replaced."""
        write_new_file(Path(path), self.data)


def decode_comparison(data: bytes) -> Comparison:
    """Read a stored comparison. This checks its form and its digest, and not that it is true."""
    if not isinstance(data, bytes):
        raise PlanError(f"a comparison is bytes, not {type(data).__name__}")
    try:
        root = expect(loads(data, MAX_BYTES), dict, "top level")
        found = _comparison(root)
        if root["result_sha256"] != found.to_dict()["result_sha256"]:
            raise DocumentError("result_sha256: is not the digest of the other fields")
        canonical.require_canonical(data, found.data)
    except (DocumentError, UnicodeEncodeError) as error:
        raise PlanError(str(error)) from None
    return found


def _comparison(root: dict[str, Any]) -> Comparison:
    for key, wanted in _FIXED.items():
        if root.get(key) != wanted:
            raise DocumentError(f"{key}: expected {wanted!r}, found {quote(root.get(key))}")
    fields(root, {*_FIXED, *attrs.fields_dict(Comparison), "result_sha256"}, "top level")
    kinds: canonical.Columns = {"code": TEXT, "training": _NAME, "serving": _NAME, "message": TEXT}
    listed = columns(expect(root["drifts"], list, "drifts"), kinds, "drifts")
    limits = _record(root, "limits", Limits, int)
    if min(limits.values()) < 1 or max(limits.values()) > MAX_LIMIT:
        raise DocumentError("limits: out of range")
    given: dict[str, Any] = {key: expect(root[key], str, key) for key in _TEXTS}
    found = Comparison(
        **given,
        reason=None if root["reason"] is None else expect(root["reason"], str, "reason"),
        drifts=tuple(map(Drift, *listed)),
        warnings=texts(root["warnings"], "warnings"),
        assumptions=texts(root["assumptions"], "assumptions"),
        training=Side(**_record(root, "training", Side, str)),
        serving=Side(**_record(root, "serving", Side, str)),
        limits=Limits(**limits),
    )
    codes = listed[0]
    if not set(codes) <= set(CODES) or codes != sorted(codes, key=CODES.index):
        raise DocumentError("drifts: the codes are unknown, or out of order")
    is_verified = found.training.status == found.serving.status == "verified"
    status = "drift" if codes else "indeterminate" if found.reason else "compatible"
    if found.status != status or (codes and found.reason) or not (is_verified or found.reason):
        raise DocumentError(f"status: {quote(found.status)} does not follow from the other fields")
    return found


def _record(
    root: dict[str, Any], key: str, model: type[Side | Limits], kind: type
) -> dict[str, Any]:
    found = fields(root[key], attrs.fields_dict(model).keys(), key)
    return {name: expect(it, kind, f"{key}.{name}") for name, it in found.items()}
