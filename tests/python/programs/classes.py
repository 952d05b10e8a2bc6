"""Fields, methods and instances."""

import dataclasses
from typing import Annotated, ClassVar, NamedTuple

import attrs
import torch

from .units import G, Kg, Kph, M, Mps, One, S

Joules = Annotated[float, "J"]


@dataclasses.dataclass
class Car:
    mass: Kg
    speed: Kph = 0.0
    height: M = dataclasses.field(default=1.5)
    stops: list[M] = dataclasses.field(default_factory=list)
    TO_MPS: ClassVar[float] = 1 / 3.6

    @property
    def mps(self):
        return self.speed * self.TO_MPS

    def ok_energy(self) -> Joules:
        return 0.5 * self.mass * self.mps**2 + self.mass * G * self.height

    def bad_energy(self) -> Joules:
        return 0.5 * self.mass * self.speed**2  # error: [scale]

    def bad_setter(self, speed: Mps) -> None:
        self.speed = speed  # error: [scale]

    @staticmethod
    def ok_static(speed: Kph) -> Mps:
        return speed * Car.TO_MPS

    @classmethod
    def ok_made(cls, mass: Kg, speed: Mps):
        return cls(mass, speed / cls.TO_MPS)


class Truck(Car):
    def ok_inherited(self) -> Joules:
        return 2 * super().ok_energy() + self.mass * G * self.height


@attrs.frozen
class Leg:
    length: M
    time: S


class Point(NamedTuple):
    x: M
    t: S


def ok_fields(car: Car, leg: Leg) -> Mps:
    return car.mps + leg.length / leg.time


def bad_fields(car: Car, leg: Leg) -> Mps:
    return car.speed + leg.length / leg.time  # error: [scale]


def bad_constructed(mass: Kg, speed: Mps) -> Car:
    return Car(mass, speed=speed)  # error: [scale]


def ok_constructed(mass: Kg) -> Joules:
    return Truck(mass).ok_energy()


def ok_named_tuple(point: Point) -> Mps:
    x, t = point
    return x / t + point[0] / point.t


def bad_named_tuple(x: M, t: S) -> Point:
    return Point(t, x)  # error: [dimension]  # error: [dimension]


def bad_replaced(leg: Leg, time: S) -> Leg:
    return attrs.evolve(leg, length=time)  # error: [dimension]


def ok_either(first: Leg, second: Leg, flag: bool) -> M:
    return (first if flag else second).length


def ok_many(legs: list[Leg]) -> Mps:
    return sum(it.length for it in legs) / sum(it.time for it in legs)


def unk_missing_field(leg: Leg) -> M:
    return leg.width  # unknown: [unsupported-operation]


class Odometer:
    def __init__(self, start: M, step: S):
        self.position = start
        self.step = step
        self.count = 0

    def ok_advance(self, speed: Mps) -> M:
        self.position += speed * self.step
        return self.position

    def bad_advance(self, speed: Kph) -> M:
        self.position += speed * self.step  # error: [scale]
        return self.position

    def bad_overwritten(self, time: S) -> None:
        self.position = time  # error: [changed-in-place]


class Box:
    def __init__(self, content):
        self.content = content

    def __call__(self, other):
        return self.content / other


def ok_generic_class(d: M, t: S) -> tuple[Mps, One]:
    return Box(d)(t), Box(t)(t)


def bad_field_changed(d: M, t: S, flag: bool) -> M:
    box = Box(d)
    if flag:  # error: [dimension]
        box.content = t
    return box.content


@dataclasses.dataclass
class Ramp:
    rise: M
    time: S

    def __post_init__(self):
        self.rate = self.rise / self.time

    def ok_derived(self) -> Mps:
        return self.rate


def bad_derived(d: M, t: S) -> M:
    return Ramp(d, t).rate  # error: [dimension]


class Features(torch.nn.Module):
    reference: Annotated[torch.Tensor, "m/s"]

    def __init__(self):
        super().__init__()
        self.register_buffer("reference", torch.tensor(30.0))
        self.delay: Annotated[torch.Tensor, "s"] = torch.nn.Parameter(torch.ones(1))
        self.squash = torch.nn.Tanh()
        self.head = torch.nn.Linear(1, 1)

    def forward(self, v: Annotated[torch.Tensor, "km/h"]) -> Annotated[torch.Tensor, "1"]:
        return self.squash(v / 3.6 / self.reference)

    def ok_reach(self, v: Annotated[torch.Tensor, "m/s"]) -> Annotated[torch.Tensor, "m"]:
        return v * self.delay

    def bad_squashed(self, v: Annotated[torch.Tensor, "km/h"]):
        return self.squash(v / self.reference)  # error: [scale]

    def unk_layer(self, v: Annotated[torch.Tensor, "km/h"]) -> Annotated[torch.Tensor, "m"]:
        return self.head(v)  # unknown: [unsupported-operation]


def bad_module_called(model: Features, v: Annotated[torch.Tensor, "m/s"]):
    return model(v)  # error: [scale]
