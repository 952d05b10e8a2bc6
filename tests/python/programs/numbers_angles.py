import math
from typing import Annotated

import numpy as np

M = Annotated[float, "m"]
Km = Annotated[float, "km"]
Kph = Annotated[float, "km/h"]
One = Annotated[float, "1"]
Deg = Annotated[float, "deg"]
Rad = Annotated[float, "rad"]
Rpm = Annotated[float, "rpm"]
Radps = Annotated[float, "rad/s"]
Hz = Annotated[float, "Hz"]
PerMin = Annotated[float, "1/min"]

TO_RADIANS = math.pi / 180


def ok_by_hand(a: Deg) -> One:
    return math.sin(a * math.pi / 180)


def ok_divided_first(a: Deg) -> Rad:
    return a / 180 * np.pi


def ok_whole_turn(a: Deg) -> Rad:
    return 2 * math.pi * a / 360


def ok_named(a: Deg) -> Rad:
    return a * TO_RADIANS


def ok_back(y: M, x: M) -> Deg:
    return math.atan2(y, x) * 180 / math.pi


def ok_library(a: Deg) -> Deg:
    return np.degrees(np.arcsin(np.sin(np.radians(a))))


def ok_arc(r: Km, a: Deg) -> M:
    return r * 1000 * a * math.pi / 180


def ok_wrapped(a: Deg) -> Deg:
    return (a + 180) % 360 - 180


def ok_circle(r: M) -> M:
    return 2 * math.pi * r


def ok_rpm(n: Rpm) -> Radps:
    return n * 2 * math.pi / 60


def ok_rpm_short(n: Rpm) -> Radps:
    return n * math.pi / 30


def ok_to_rpm(w: Radps) -> Rpm:
    return w * 60 / (2 * math.pi)


def ok_rim_speed(n: Rpm, r: M) -> Kph:
    return n * math.tau / 60 * r * 3.6


def ok_counted_turns(n: PerMin) -> Hz:
    return n / 60


def ok_cycles(w: Radps) -> Hz:
    return w / (2 * math.pi)


def ok_angular(f: Hz) -> Radps:
    return 2 * math.pi * f


def warn_rounded_pi(a: Deg) -> Rad:
    return a * 3.14 / 180  # warning: [rounded-conversion]


def warn_rounded_degrees(a: Rad) -> Deg:
    return a * 57.3  # warning: [rounded-conversion]


def bad_radians_again(a: Rad) -> One:
    return math.cos(a * math.pi / 180)  # error: [converted-twice]


def warn_radians_as_hertz(w: Radps) -> Hz:
    return w  # warning: [angular-rate-as-hertz]


def warn_rpm_as_hertz(n: Rpm) -> Hz:
    return n * 2 * math.pi / 60  # warning: [angular-rate-as-hertz]


def bad_degrees_in_sine(a: Deg) -> One:
    return math.sin(a)  # error: [scale]


def bad_upside_down(a: Deg) -> Rad:
    return a * 180 / math.pi  # error: [scale]


def ok_half(a: Deg) -> Rad:
    return a * math.pi / 360


def bad_library_twice(a: Deg) -> One:
    return np.sin(np.radians(np.radians(a)))  # error: [scale]


def bad_library_on_radians(a: Rad) -> One:
    return np.sin(np.radians(a))  # error: [scale]


def ok_rpm_to_hertz(n: Rpm) -> Hz:
    return n / 60


def bad_rpm_without_pi(n: Rpm) -> Radps:
    return n / 60  # error: [scale]


Hours = Annotated[float, "h"]
Seconds = Annotated[float, "s"]


def ok_degrees_of_a_period(t: Hours, period: Hours) -> One:
    return np.sin(np.radians(360 * t / period))


def ok_degrees_of_a_share(t: Hours, period: Hours) -> Deg:
    return t / period * 360 + 180 / period * t


def ok_degrees_of_cycles(f: Hz, t: Seconds) -> Deg:
    return 360 * f * t


def bad_turns_of_an_angle(w: Radps, t: Seconds) -> Deg:
    return 360 * w * t  # error: [scale]


def bad_share_in_two_units(t: Seconds, period: Hours) -> Deg:
    return 360 * t / period  # error: [scale]


def ok_daily_cycle(t: Hours) -> One:
    return np.sin(2 * np.pi * t / 24)


def bad_daily_cycle(t: Seconds) -> One:
    return np.sin(2 * np.pi * t / 24)  # error: [scale]
