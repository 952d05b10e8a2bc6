import math
from typing import Annotated

M = Annotated[float, "m"]
Km = Annotated[float, "km"]
Cm = Annotated[float, "cm"]
Mm = Annotated[float, "mm"]
Ft = Annotated[float, "ft"]
Mi = Annotated[float, "mi"]
S = Annotated[float, "s"]
Ms = Annotated[float, "ms"]
H = Annotated[float, "h"]
Day = Annotated[float, "day"]
Mps = Annotated[float, "m/s"]
Kph = Annotated[float, "km/h"]
Mph = Annotated[float, "mph"]
Kg = Annotated[float, "kg"]
J = Annotated[float, "J"]
Kwh = Annotated[float, "kW*h"]
W = Annotated[float, "W"]
Pa = Annotated[float, "Pa"]
N = Annotated[float, "N"]
M2 = Annotated[float, "m^2"]
Km2 = Annotated[float, "km^2"]
M3 = Annotated[float, "m^3"]
L = Annotated[float, "L"]
One = Annotated[float, "1"]
Pct = Annotated[float, "%"]
K = Annotated[float, "K"]
Hz = Annotated[float, "Hz"]
Density = Annotated[float, "kg/m^3"]

G: Annotated[float, "m/s^2"] = 9.80665
KPH_TO_MS = 1 / 3.6
HOUR = 60 * 60
GRAVITY = 9.81
SAMPLES: One = 1000
KILO: Annotated[float, "m/km"] = 1000


class Feet:
    METRES = 0.3048


def thousandfold(x):
    return x * 1000


def ok_pure(m: Kg, v: Mps) -> J:
    return 0.5 * m * v**2


def ok_divides(v: Kph) -> Mps:
    return v / 3.6


def ok_named(v: Kph) -> Mps:
    return KPH_TO_MS * v


def ok_named_product(t: H) -> S:
    return t * HOUR


def ok_class_attribute(x: Ft) -> M:
    return x * Feet.METRES


def ok_each_use_by_itself(x: Km, t: S) -> tuple[M, Ms]:
    return thousandfold(x), thousandfold(t)


def ok_declared_conversion(x: Km) -> M:
    return x * KILO


def ok_pure_beside_conversion(m: Kg, v: Kph) -> J:
    return 0.5 * m * (v / 3.6) ** 2


def ok_together(t: Day) -> Ms:
    return t * 1000 * 3600 * 24


def ok_sixty_twice(t: Day) -> S:
    return t * 24 * 60 * 60


def ok_up_and_down(v: Kph) -> Mps:
    return v * 1000 / 3600


def ok_fraction(v: Kph) -> Mps:
    return v * 5 / 18


def ok_unfamiliar_pair(v: Mph) -> Mps:
    return v * 1609.344 / 60 / 60


def ok_far_apart(p: W, t: S) -> Kwh:
    hours = t / 3600
    spent = 0.93 * p * hours
    total = spent + spent
    return total / 1000


def ok_after_a_sum(a: Km, b: Km) -> M:
    return (a + 2 * b) * 1000


def ok_each_term(a: Km, b: Ft) -> M:
    return a * 1000 + b * 0.3048


def ok_cancelling(a: Km, b: Km) -> One:
    return (a * 1000) / (b * 1000)


def ok_there_and_back(v: Kph) -> Kph:
    return v / 3.6 * 3.6


def ok_reciprocal(t: Ms) -> Hz:
    return 1000 / t


def ok_negative(x: Km) -> M:
    return -1000 * x


def ok_ten(x: Cm) -> Mm:
    return x * 10


def ok_percent(a: M, b: M) -> Pct:
    return 100 * a / b


def ok_under_square(x: Cm) -> M2:
    return math.pi * (x / 100) ** 2


def ok_after_square(x: Cm) -> M2:
    return x**2 / 1e4


def ok_power_of_number(x: Ft) -> M3:
    return x**3 * 0.3048**3


def ok_under_root(a: Km2) -> M:
    return math.sqrt(a * 1e6)


def ok_after_root(a: Km2) -> M:
    return a**0.5 * 1000


def ok_root_of_a_conversion(h: Km) -> Mps:
    return math.sqrt(2 * G * h * 1000)


def ok_cube_root(v: L) -> M:
    return (v / 1000) ** (1 / 3)


def ok_single_exponent(v: M3) -> M:
    return v**0.33333334


def ok_single_factor(x: Ft) -> M:
    return x * 0.30480000376701355


def ok_declared_pure(x: M) -> M:
    return x * SAMPLES


def ok_takes_the_unit(x: M) -> M:
    return min(max(x + 3, 0), 1000) if x > 60 else 100


def ok_starts_a_sum(a: M, b: M) -> M:
    return sum([a, b], 5)


def ok_plain_one(x: One) -> One:
    return 1 - x


def ok_percent_made_plain(h: Pct) -> One:
    return 1 - h / 100


def ok_hundred_percent(h: Pct) -> Pct:
    return 100 - h


def ok_declared_constant(m: Kg) -> N:
    return m * G


def warn_rounded(v: Kph) -> Mps:
    return v * 0.2778  # warning: [rounded-conversion]


def warn_rounded_miles(x: Km) -> Mi:
    return x * 0.621371  # warning: [rounded-conversion]


def warn_rounded_under_square(v: Kph, m: Kg) -> J:
    return 0.5 * m * (v * 0.2778) ** 2  # warning: [rounded-conversion]


def warn_rounded_in_company(v: Mph) -> Mps:
    return v * 1609 / 3600  # warning: [rounded-conversion]


def bad_twice(v: Kph) -> Mps:
    return v / 3.6 / 3.6  # error: [converted-twice]


def warn_hundred(x: M) -> M:
    return x * 100  # warning: [needless-conversion]


def warn_thousandth(x: M) -> M:
    return x * 1e-3  # warning: [needless-conversion]


def warn_sixty(t: S) -> S:
    return t / 60  # warning: [needless-conversion]


def bad_day(t: S) -> S:
    return t * 86400  # error: [converted-twice]


def bad_feet(x: M) -> M:
    return x / 0.3048  # error: [converted-twice]


def warn_own_unit(x: Annotated[float, "yd"]) -> Annotated[float, "yd"]:
    return x * 0.9144  # warning: [needless-conversion]


def ok_short_ratio(x: Ft, y: Annotated[float, "yd"]) -> Ft:
    return 3 * x


def warn_spare_ten(v: Kph) -> Mps:
    return v * 10 / 3.6  # warning: [spare-power-of-ten]


def warn_spare_tenth(v: Kph) -> Mps:
    return 0.1 * (v / 3.6)  # warning: [spare-power-of-ten]


def warn_one_in_percent(h: Pct) -> Pct:
    return 1 - h  # warning: [one-with-a-unit]


def warn_one_metre(x: M) -> M:
    return x + 1  # warning: [one-with-a-unit]


def not_humidity(h: Pct, p: Pa) -> Pa:
    return p * (1 - h)


def bad_missing(v: Kph) -> Mps:
    return v  # error: [scale]


def bad_upside_down(v: Kph) -> Mps:
    return v * 3.6  # error: [scale]


def bad_tenfold(v: Kph) -> Mps:
    return v / 36  # error: [scale]


def bad_too_rough(v: Kph) -> Mps:
    return v * 0.28  # error: [scale]


def bad_one_term(a: Km, b: Km) -> M:
    return a * 1000 + b  # error: [scale]


def bad_not_squared(x: Cm) -> M2:
    return x**2 / 100  # error: [scale]


def bad_outside_root(a: Km2) -> M:
    return math.sqrt(a * 1000)  # error: [scale]


def bad_part_missing(t: Day) -> S:
    return t * 24 * 60  # error: [scale]


def bad_one_of_two(x: Km, far: bool) -> M:
    return x * (1000 if far else 100)  # error: [scale]


def bad_declared_pure(x: Km) -> M:
    return x * SAMPLES  # error: [scale]


def ok_undeclared_gravity(m: Kg) -> N:
    return m * 9.81


def ok_named_gravity(h: M) -> Mps:
    return (2 * GRAVITY * h) ** 0.5


def ok_gas_constant(p: Pa, t: K) -> Density:
    return p / (287.05 * t)
