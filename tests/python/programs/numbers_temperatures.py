from typing import Annotated

M = Annotated[float, "m"]
J = Annotated[float, "J"]
One = Annotated[float, "1"]
C = Annotated[float, "degC"]
F = Annotated[float, "degF"]
K = Annotated[float, "K"]
R = Annotated[float, "degR"]
Dc = Annotated[float, "delta_degC"]
Df = Annotated[float, "delta_degF"]
Heat = Annotated[float, "J/K"]
Flux = Annotated[float, "W/m^2"]
Sigma = Annotated[float, "W/(m^2*K^4)"]

ZERO = 273.15
RISE: Dc = 32
SIGMA: Sigma = 5.670374419e-8


def kelvin(t):
    return t + ZERO  # error: [converted-twice]


def fahrenheit(t):
    return t * 9 / 5 + 32


def celsius(t: F) -> C:
    return (t - 32) / 1.8


def ok_c_to_k(t: C) -> K:
    return 273.15 + t


def ok_k_to_c(t: K) -> C:
    return t - 273.15


def ok_negative_offset(t: K) -> C:
    return -273.15 + t


def ok_single_offset(t: C) -> K:
    return t + 273.1499938964844


def ok_c_to_f(t: C) -> F:
    return 32 + 1.8 * t


def ok_f_to_c(t: F) -> C:
    return 5 / 9 * (t - 32)


def ok_f_to_k(t: F) -> K:
    return (t - 32) * 5 / 9 + 273.15


def ok_f_to_k_by_rankine(t: F) -> K:
    return (t + 459.67) * 5 / 9


def ok_k_to_f(t: K) -> F:
    return (t - 273.15) * 9 / 5 + 32


def ok_k_to_f_by_rankine(t: K) -> F:
    return t * 1.8 - 459.67


def ok_k_to_rankine(t: K) -> R:
    return t * 1.8


def ok_helper(t: C) -> K:
    return kelvin(t)


def ok_helpers(t: F) -> K:
    return kelvin(celsius(t))


def ok_round_trip(t: F) -> F:
    return fahrenheit(celsius(t))


def ok_difference(a: C, b: C) -> Dc:
    return a - b


def ok_difference_to_f(a: C, b: C) -> Df:
    return (a - b) * 9 / 5


def ok_difference_to_c(d: Df) -> Dc:
    return d / 1.8


def ok_difference_of_converted(a: C, b: K) -> Dc:
    return a + 273.15 - b


def ok_difference_of_both_converted(a: C, b: C) -> Df:
    return fahrenheit(a) - fahrenheit(b)


def ok_warmer(t: C) -> C:
    return t + 5


def ok_declared_rise(t: C) -> C:
    return t + RISE


def ok_compared(t: K) -> K:
    return t if t > 273.15 else 273.15


def ok_mean(a: C, b: C) -> K:
    return (a + b) / 2 + 273.15


def ok_radiation(t: C) -> Flux:
    return SIGMA * (t + 273.15) ** 4


def ok_heat(c: Heat, a: F, b: F) -> J:
    return c * (a - b) * 5 / 9


def ok_ratio(a: C, b: C) -> One:
    return 1 - kelvin(a) / kelvin(b)


def ok_not_a_temperature(x: M) -> M:
    return x + 273.15 - 32


def warn_rounded_offset(t: C) -> K:
    return t + 273  # warning: [rounded-conversion]


def warn_rounded_factor(t: F) -> C:
    return (t - 32) * 0.5556  # warning: [rounded-conversion]


def bad_offset_twice(t: C) -> K:
    return kelvin(kelvin(t))


def bad_needless_offset(t: K) -> K:
    return t + 273.15  # error: [converted-twice]


def bad_converted_celsius_in_a_product(t: F, capacity: Heat) -> J:
    celsius = (t - 32) * 5 / 9
    return capacity * celsius  # error: [offset]


def bad_converted_celsius_in_one_line(t: F, capacity: Heat) -> J:
    return capacity * (t - 32) / 1.8  # error: [offset]


def ok_converted_kelvins_in_a_product(t: F, capacity: Heat) -> J:
    return capacity * (5 / 9 * (t - 32) + 273.15)


def warn_needless_32(t: F) -> F:
    return t - 32  # warning: [needless-offset]


def warn_factor_twice(t: R) -> K:
    t = t * 5 / 9  # warning: [needless-conversion]
    return t * 5 / 9


def not_difference_with_offset(d: Dc) -> Df:
    return fahrenheit(d)


def not_difference_to_kelvin(a: C, b: C) -> K:
    return a - b + 273.15


def not_kelvin_in_radiation(t: K) -> Flux:
    return SIGMA * (t + 273.15) ** 4


def not_kelvin_less_offset_in_radiation(t: K) -> Flux:
    return SIGMA * (t - 273.15) ** 4


def bad_no_offset(t: C) -> K:
    return t  # error: [offset]


def bad_offset_sign(t: C) -> K:
    return t - 273.15  # error: [offset]


def bad_offset_reversed(t: K) -> C:
    return 273.15 - t  # error: [kind]


def bad_offset_typo(t: C) -> K:
    return t + 237.15  # error: [offset]


def bad_no_32(t: C) -> F:
    return t * 9 / 5  # error: [offset]


def bad_no_factor(t: C) -> F:
    return t + 32  # error: [scale]


def bad_order(t: C) -> F:
    return (t + 32) * 9 / 5  # error: [offset]


def bad_other_order(t: F) -> C:
    return t * 5 / 9 - 32  # error: [offset]


def bad_upside_down(t: F) -> C:
    return (t - 32) * 9 / 5  # error: [scale]


def bad_helper(t: K) -> F:
    return fahrenheit(t)  # error: [offset]


def bad_difference(a: F, b: F) -> Dc:
    return a - b  # error: [scale]


def bad_celsius_in_radiation(t: C) -> Flux:
    return SIGMA * t**4  # error: [offset]


def bad_celsius_ratio(a: C, b: C) -> One:
    return a / b  # error: [offset]
