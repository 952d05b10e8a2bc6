"""The result of a comparison, and its canonical document."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from types import NoneType
from typing import Literal, TypeAlias, TypeVar, get_args

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.budgets import MAX_LIMIT, Limits
from unitsentinel.base.canonical import TEXT, columns, expect, fields, texts
from unitsentinel.base.errors import PlanError, quote
from unitsentinel.base.files import write_new_file
from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.spans import Place
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.ir import expressions
from unitsentinel.report import markup
from unitsentinel.report.terminal import as_text, first_lines
from unitsentinel.report.text import as_html, clipped

SCHEMA = "unitsentinel.comparison/v2"
FIRST_SCHEMA = "unitsentinel.comparison/v1"
"""It has no `scope` and no `accepted`, and its drifts have no `name` and no `lines`."""
Scope: TypeAlias = Literal["computation", "model-input", "normalizations"]
SCOPES = get_args(Scope)
Status: TypeAlias = Literal["compatible", "drift", "indeterminate"]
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
    "computation-drift",
)

_Field = TypeVar("_Field")
_FIXED = {"authentication": "not-provided"}
_ADDED = ("scope", "accepted")
_LONGEST_LINE = 120
_TEXTS = ("schema", "status", "message", "plan_sha256", "registry_sha256", "verifier")
_NAME = (str, NoneType)
_FIRST_DRIFT: canonical.Columns = {
    "code": TEXT,
    "training": _NAME,
    "serving": _NAME,
    "message": TEXT,
}


@attrs.define
class Difference:
    """One place where two computations part."""

    name: str
    """What a person gives to accept it. Any change to either side of it changes the name."""
    message: str
    places: tuple[Place, ...] = ()
    outputs: list[tuple[expressions.Path | None, expressions.Path | None]] = attrs.Factory(list)
    """Those that it reaches, in training and in serving."""
    is_certain: bool = True
    """False if it lies in something that is not followed, so that the numbers may be the same."""
    is_scaled: bool = False
    """Whether it is in a product or a quotient, and so may be part of a normalization."""

    @classmethod
    def named(
        cls, stem: object, identity: object, message: str, places: Sequence[Place] = ()
    ) -> "Difference":
        digest = canonical.sha256(ascii(identity).encode())[:8]
        word = re.sub(r"[^A-Za-z0-9_]+", "_", str(stem)).strip("_")[:24] or "output"
        return cls(f"{word}-{digest}", message, tuple(places))

    @property
    def lines(self) -> tuple[str, ...]:
        """Each side's place, with the line of source that is there."""
        sides = zip(("training", "serving"), self.places, strict=False)
        return tuple(
            f"{side} {it}: {clipped(it.text.strip(), _LONGEST_LINE)}" for side, it in sides
        )


@attrs.frozen
class Drift:
    code: str
    training: str | None
    """The id of the input or output, and None if that side lacks it. Likewise `serving`."""
    serving: str | None
    message: str
    name: str | None = None
    """For a difference in the computation: the name by which a person can accept it."""
    lines: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    """For Python functions: where it is on each side, with the source."""

    @property
    def details(self) -> list[str]:
        return [*self.lines, *([f"if it is meant, accept {self.name}"] if self.name else [])]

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

    status: Status
    message: str
    reason: str | None = None
    """When indeterminate: a code for why."""
    drifts: tuple[Drift, ...] = ()
    warnings: tuple[str, ...] = ()
    """What deserves a look, and does not decide the status."""
    assumptions: tuple[str, ...] = ()
    accepted: tuple[str, ...] = ()
    """The differences that a person has accepted, each as its name and its words."""
    scope: Scope = "computation"
    schema: str = SCHEMA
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
        lines = []
        for drift in self.drifts:
            lines.append(f"  {drift.code}: {drift.subject}: {drift.message}")
            lines += (f"    {it}" for it in drift.details)
        lines += (f"  accepted: {difference}" for difference in self.accepted)
        lines += (f"  warning: {warning}" for warning in self.warnings)
        lines += (f"  assumed: {assumption}" for assumption in self.assumptions)
        return as_text([f"{self.status}: {self.message}{reason}", *first_lines(lines)])

    def _repr_html_(self) -> str:
        rows = [
            (
                as_html(drift.code),
                markup.prose(drift.subject),
                "<br>".join((markup.prose(drift.message), *map(as_html, drift.details))),
            )
            for drift in self.drifts
        ]
        return markup.framed(
            f'<div class="us-{self.status}">'
            f"<p>{markup.level(self.status)} {markup.prose(self.message)}</p>"
            f"{markup.table(('Drift', 'Value', 'What differs'), rows)}"
            f"{markup.listed('Accepted', list(map(markup.prose, self.accepted)))}"
            f"{markup.listed('Warnings', list(map(markup.prose, self.warnings)))}"
            f"{markup.listed('Assumptions', list(map(markup.prose, self.assumptions)))}</div>"
        )

    def to_dict(self) -> JsonObject:
        """Return the record that `--json` prints."""
        is_first = self.schema == FIRST_SCHEMA
        drifts = [attrs.asdict(it) | {"lines": list(it.lines)} for it in self.drifts]
        claims: JsonObject = {
            **_FIXED,
            **attrs.asdict(self),
            "drifts": [{key: it[key] for key in _FIRST_DRIFT} if is_first else it for it in drifts],
            "warnings": list(self.warnings),
            "assumptions": list(self.assumptions),
            "accepted": list(self.accepted),
        }
        for key in _ADDED if is_first else ():
            del claims[key]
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
        comparison = _comparison(root)
        if root["result_sha256"] != comparison.to_dict()["result_sha256"]:
            raise DocumentError("result_sha256: is not the digest of the other fields")
        canonical.require_canonical(data, comparison.data)
    except (DocumentError, UnicodeEncodeError) as error:
        raise PlanError(str(error)) from None
    return comparison


def _comparison(root: dict[str, object]) -> Comparison:
    is_first = root.get("schema") == FIRST_SCHEMA
    if not is_first and root.get("schema") != SCHEMA:
        raise DocumentError(f"schema: expected {SCHEMA!r}, found {quote(root.get('schema'))}")
    for key, wanted in _FIXED.items():
        if root.get(key) != wanted:
            raise DocumentError(f"{key}: expected {wanted!r}, found {quote(root.get(key))}")
    names = {*_FIXED, *attrs.fields_dict(Comparison), "result_sha256"}
    fields(root, names - set(_ADDED) if is_first else names, "top level")
    if (scope := root.get("scope", "normalizations")) not in SCOPES:
        raise DocumentError(f"scope: expected one of {', '.join(SCOPES)}, found {quote(scope)}")
    added: canonical.Columns = {} if is_first else {"name": _NAME, "lines": [str]}
    kinds = _FIRST_DRIFT | added
    listed = columns(expect(root["drifts"], list, "drifts"), kinds, "drifts")
    limits = _record(root, "limits", Limits, int)
    if min(limits.values()) < 1 or max(limits.values()) > MAX_LIMIT:
        raise DocumentError("limits: out of range")
    codes = listed[0]
    if not set(codes) <= set(CODES) or codes != sorted(codes, key=CODES.index):
        raise DocumentError("drifts: the codes are unknown, or out of order")
    reason = None if root["reason"] is None else expect(root["reason"], str, "reason")
    training, serving = (Side(**_record(root, it, Side, str)) for it in ("training", "serving"))
    is_verified = training.status == serving.status == "verified"
    status: Status = "drift" if codes else "indeterminate" if reason else "compatible"
    text = {key: expect(root[key], str, key) for key in _TEXTS}
    if text["status"] != status or (codes and reason) or not (is_verified or reason):
        raise DocumentError(
            f"status: {quote(text['status'])} does not follow from the other fields"
        )
    return Comparison(
        status=status,
        message=text["message"],
        reason=reason,
        drifts=tuple(map(Drift, *listed)),
        warnings=texts(root["warnings"], "warnings"),
        assumptions=texts(root["assumptions"], "assumptions"),
        accepted=texts(root.get("accepted", []), "accepted"),
        scope=SCOPES[SCOPES.index(scope)],
        schema=text["schema"],
        training=training,
        serving=serving,
        plan_sha256=text["plan_sha256"],
        registry_sha256=text["registry_sha256"],
        limits=Limits(**limits),
        verifier=text["verifier"],
    )


def _record(
    root: dict[str, object], key: str, model: type[Side | Limits], kind: type[_Field]
) -> dict[str, _Field]:
    record = fields(root[key], attrs.fields_dict(model).keys(), key)
    return {name: expect(it, kind, f"{key}.{name}") for name, it in record.items()}
