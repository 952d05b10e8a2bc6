"""What is said about one place or one value. No digest covers these."""

import attrs

from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.codes import Code, Level
from unitsentinel.diagnostics.messages import Message
from unitsentinel.units.unit import Unit


@attrs.frozen
class Finding:
    """One thing for the author to look at. Its sentences are made when they are asked for."""

    code: Code
    claim: Message
    place: Place
    marks: tuple[tuple[Place, str], ...] = ()
    """Spans to underline, each with a label."""
    advice: Message | None = None
    units: tuple[Unit, ...] = ()
    """The units involved: those of the operands where known, and then a declared result's."""
    level: Level = attrs.field(kw_only=True)
    """That of the code, unless the input was too large or too deep even to read."""
    is_accepted: bool = attrs.field(default=False, kw_only=True)
    """Whether the baseline lists it."""
    rests_on_a_name: bool = attrs.field(default=False, kw_only=True, eq=False)
    """For a conflict: whether one of its units was read from a name, such as `speed_kph`."""

    @level.default
    def _level_of_code(self) -> Level:
        return self.code.level

    @property
    def message(self) -> str:
        return str(self.claim)

    @property
    def is_ignored(self) -> bool:
        return self.level != "error" and self.code in self.place.ignored

    @property
    def is_silenced(self) -> bool:
        return self.is_accepted or self.is_ignored

    @property
    def hint(self) -> str | None:
        return None if self.advice is None else str(self.advice)

    def to_dict(self) -> JsonObject:
        return {
            "level": self.level,
            "code": str(self.code),
            "message": self.message,
            "hint": self.hint,
            "units": [unit.text for unit in self.units],
            "accepted": self.is_accepted,
            "ignored": self.is_ignored,
            **self.place.to_dict(),
        }


@attrs.frozen
class Doubt:
    """A text that seems to state a unit, and declares nothing."""

    text: str
    cause: str = ""


@attrs.frozen
class Note:
    """Something about one value that is taken on trust, or is worth a second look."""

    code: Code
    subject: str
    """The id of the value that it is about."""
    claim: Message
    place: Place | None = None

    @property
    def message(self) -> str:
        return str(self.claim)

    @property
    def is_ignored(self) -> bool:
        return self.place is not None and self.code in self.place.ignored

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> JsonObject:
        words = {"code": str(self.code), "subject": self.subject, "message": self.message}
        return {**words, **(self.place.to_dict() if self.place else {})}
