"""The features of classes that are followed, and what the others give."""

import dataclasses
import functools
from collections.abc import Callable

import pydantic
import widgets

from .units import Kph, M, Mps, S

COLUMNS = ["distance", "time"]
RESULTS = []


class Bounded(pydantic.BaseModel):
    length: M = pydantic.Field(..., gt=0, description="The length of the leg")


class Tidied(pydantic.BaseModel):
    length: M

    @pydantic.field_validator("length")
    @classmethod
    def tidy(cls, value):
        return value


def ok_bare_bound(d: M) -> M:
    return Bounded(length=d).length


def unk_validator(d: M) -> M:
    return Tidied(length=d).length  # unknown: [unmodelled-call]


def ok_validator_vouched_for(d: M) -> M:
    leg: Tidied = Tidied(length=d)
    return leg.length


def bad_argument_before_validator(t: S):
    return Tidied(length=t)  # error: [dimension]


def ok_declared_field_of_validated(leg: Tidied) -> M:
    return leg.length


class Dial(widgets.Widget):  # unknown: [undeclared-state]
    def __init__(self, speed: Kph):
        self.speed: Kph = speed
        self.peak = speed

    def ok_declared_field(self) -> Mps:
        return self.speed / 3.6

    def unk_undeclared_field(self) -> Mps:
        return self.peak / 3.6


@dataclasses.dataclass(frozen=True, slots=True)
class Vector:
    x: float
    y: float

    def norm(self):  # unknown: [undeclared-state]
        return (self.x**2 + self.y**2) ** 0.5

    def is_near(self, other):
        return abs(self.x - other.x) < 1e-3

    def save(self, path):
        widgets.save(path, self.x)


def ok_generic_record_leaves(x: M, y: M) -> Vector:
    return Vector(x, y)


def unk_mixed_record_leaves(x: M, t: S) -> Vector:
    return Vector(x, t)


def recorded(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        result = function(*args, **kwargs)
        RESULTS.append(result)
        return result

    return wrapper


@recorded
def ok_decorator_records_results(d: M, t: S) -> Mps:
    return d / t


class Event:
    name: str


def ok_callback_without_units(d: M, notify: Callable[[Event], None]) -> M:
    widgets.subscribe(notify)
    notify(Event())
    return d


def ok_names_given_to_library(d: M) -> M:
    widgets.offer(COLUMNS)
    return {"distance": d}[COLUMNS[0]]
