"""The quantities of pint and astropy, which convert each other."""

from typing import Annotated

import astropy.units as u
import numpy as np
import pint
from astropy.constants import c, k_B

ureg = pint.UnitRegistry()
Q = ureg.Quantity
Metres = Annotated[float, "m"]
Km = Annotated[float, "km"]
Mps = Annotated[float, "m/s"]


def ok_sum_of_any_lengths(a: u.Quantity[u.km], b: u.Quantity[u.m]) -> u.Quantity[u.cm]:
    return a + b + 5 * u.mm


def bad_sum(a: u.Quantity[u.km], t: u.Quantity[u.s]) -> u.Quantity[u.km]:
    return a + t  # error: [dimension]


def bad_result(a: u.Quantity[u.km], t: u.Quantity[u.s]) -> u.Quantity[u.m / u.s**2]:
    return a / t  # error: [dimension]


def ok_constants(temperature: u.Quantity[u.K]) -> u.Quantity[u.kg]:
    return k_B * temperature / c**2


def ok_angle(angle: u.Quantity[u.deg], a: u.Quantity[u.m]) -> u.Quantity[u.m]:
    return a * np.sin(angle)


def ok_value_after_to(a: u.Quantity[u.km]) -> Metres:
    return a.to(u.m).value


def bad_value_after_to(a: u.Quantity[u.m]) -> Metres:
    return a.to(u.km).value  # error: [scale]


def ok_si(a: u.Quantity[u.km], t: u.Quantity[u.h]) -> Mps:
    return (a / t).si.value


def unk_value_in_the_callers_unit(a: u.Quantity[u.m]) -> Metres:
    return a.value  # unknown: [unmodelled-statement]


def ok_sum_has_the_first_unit() -> Km:
    return (2 * u.km + 300 * u.m).value


def bad_sum_has_the_first_unit() -> Metres:
    return (2 * u.km + 300 * u.m).value  # error: [scale]


def unk_either_branch(flag: bool) -> Km:
    length = 2 * u.km if flag else 300 * u.m
    return length.value  # unknown: [unmodelled-statement]


def ok_attached(speed: Mps) -> u.Quantity[u.km / u.h]:
    return speed * u.m / u.s


def bad_attached(length: Metres) -> u.Quantity[u.m]:
    return length * u.km  # error: [scale]


def ok_attached_to_a_ratio(a: Metres, b: Metres) -> u.Quantity[u.s]:
    return a / b * u.s


def bad_number_beside_a_quantity(length: Metres, t: u.Quantity[u.s]) -> u.Quantity[u.m / u.s]:
    return length / t  # error: [dimension]


def unk_unit_dropped(a: Annotated[u.Quantity, "km"], b: Annotated[u.Quantity, "m"]) -> Km:
    # unknown: [unmodelled-call]
    # unknown: [unsupported-operation]
    return np.asarray(a) + np.asarray(b)


def bad_unit_object_in_annotated(speed: Annotated[float, ureg.km / ureg.hour]) -> Mps:
    return speed  # error: [scale]


@u.quantity_input(a=u.m, t="time")
def bad_quantity_input(a, t):
    return a - t  # error: [dimension]


@u.quantity_input
def ok_quantity_input(a: u.m, t: u.s) -> u.km / u.h:
    return a / t


@ureg.check("[pressure]", "[length]")
def bad_check(pressure, height):
    return (pressure * height).to("N")  # error: [dimension]


@ureg.wraps("m/s", ("m", "s"))
def ok_wraps(length, time):
    return length / time


def ok_calling_wraps() -> Mps:
    return ok_wraps(Q(3, "km"), 2 * ureg.hour).magnitude


def bad_calling_wraps() -> Mps:
    return ok_wraps(Q(3, "kg"), 2 * ureg.hour).m_as("m/s")  # error: [dimension]


def ok_celsius() -> Annotated[float, "K"]:
    return (Q(20, "degC") + Q(9, "delta_degF")).m_as("kelvin")


def ok_calling_with_another_unit() -> Metres:
    return ok_value_after_to(3 * u.imperial.ft)


def bad_multiplied_as_if_to_convert(a: u.Quantity[u.km]) -> Metres:
    return (a * 1000).to_value(u.km)  # error: [scale]


def ok_undeclared_parameter_in_any_unit(x) -> u.Quantity[u.m]:
    return (x + 5 * u.km) - (x + 3 * u.imperial.ft)


def unk_sum_has_the_undeclared_unit(x) -> Km:
    return (x + 5 * u.km).value  # unknown: [unmodelled-statement]


def unk_equivalencies(energy: u.Quantity[u.eV]) -> Annotated[float, "K"]:
    return energy.to_value(u.K, equivalencies=u.temperature_energy())  # unknown: [unmodelled-call]


def ok_equivalencies_vouched_for(energy: u.Quantity[u.eV]) -> Annotated[float, "K"]:
    heat: Annotated[float, "K"] = energy.to_value(u.K, equivalencies=u.temperature_energy())
    return heat


def ok_list_times_unit() -> Km:
    return ([1, 2] * u.km).value[0]


def unk_unit_chosen_in_place(length: Annotated[pint.Quantity, "km"]) -> None:
    length.ito_root_units()  # unknown: [unmodelled-statement]


def unk_unit_chosen(length: Annotated[pint.Quantity, "km"]) -> Annotated[pint.Quantity, "km"]:
    return length.to_compact()  # unknown: [unmodelled-statement]


def ok_single_quantity_converted_in_place(distance: Km) -> Metres:
    length = distance * ureg.km
    length.ito("m")
    return length.magnitude


def bad_alias_converted_in_place(distance: Km) -> Km:
    length = other = Q(distance, "km") * 2
    other.ito("m")
    return length.magnitude  # error: [scale]


def unk_magnitudes_converted_in_place(distances: Annotated[np.ndarray, "km"]) -> Km:
    lengths = Q(distances * 1.0, "km")
    plain = lengths.magnitude
    lengths.ito("m")  # unknown: [unmodelled-statement]
    return plain.max()  # unknown: [unmodelled-statement]
