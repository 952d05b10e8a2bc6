"""Conflicts that rest on a guess about code with no `Annotated`, beside ones that do not."""

import math
from typing import Annotated

import astropy.units as u
import numpy as np
import scipy.optimize

SPEEDS = [0.0, 10.0, 20.0, 30.0]
GRIPS = [0.91, 0.83, 0.77, 0.64]
STEPS = [0.0, 4.0, 8.0, 12.0]


def work(force, distance):
    """Work.

    Args:
        force (float): Force [N]
        distance (float): Distance [m]

    Returns:
        float: Work [J]
    """
    return force * distance


def unk_entries_of_a_list(guess: list[float]):  # unknown: [unmodelled-statement]
    return work(guess[0], guess[1])


def unk_entries_of_keywords(**given):  # unknown: [unmodelled-statement]
    return work(given["force"], given["distance"])


def bad_one_parameter_in_two_units(value):
    return work(value, value)  # error: [dimension]


def unk_unit_by_mode(value, is_force):
    if is_force:
        force = value
        done = work(force, 2.0)
    else:
        done = work(2.0, value)  # unknown: [unmodelled-statement]
    return done


def excess(temperature):
    """How far it is above room temperature.

    Args:
        temperature (float): Air temperature [°C]
    """
    return temperature - 20


def unk_converted_by_mode(temperature, is_imperial):
    if is_imperial:  # unknown: [unmodelled-statement]
        temperature = (temperature - 32) * 5 / 9
    return excess(temperature)


def unk_result_by_mode(outdoors, indoors, is_imperial):
    """Whether a room is too warm, and the limit in the caller's own unit.

    Args:
        indoors (float): Air temperature [°C]
    """
    limit = outdoors + 3
    is_warm = indoors > limit
    if is_imperial:  # unknown: [unmodelled-statement]
        limit = limit * 9 / 5 + 32
    return is_warm, limit


def bad_documented_branches(distance, time, is_rate):
    """A speed.

    Args:
        distance (float): Distance [m]
        time (float): Time [s]

    Returns:
        float: Speed [m/s]
    """
    return distance / time if is_rate else -2 * distance  # error: [dimension]


def bad_annotated_mode(value, is_long, length: Annotated[float, "m"], time: Annotated[float, "s"]):
    if is_long:
        return value + length
    return value + time  # error: [dimension]


class Coating:
    def __init__(self, amount: u.Quantity[u.m, u.kg], per_mass: u.Quantity[u.m / u.kg]):
        if amount.unit.is_equivalent(u.m):  # unknown: [unmodelled-call]
            self.depth = amount.to(u.m)
        else:
            self.depth = (amount * per_mass).to(u.m)  # unknown: [unmodelled-statement]

    def not_a_field_by_mode(self) -> u.Quantity[u.m]:
        return self.depth


def ratio(share):
    """Twice a share.

    Args:
        share (float): Share [-]
    """
    return 2 * share


def unk_quantity_or_number(mass: float | u.Quantity[u.kg]):  # unknown: [unmodelled-statement]
    return ratio(mass)


def bad_quantity_alone(mass: u.Quantity[u.kg]):
    return ratio(mass)  # error: [dimension]


def unk_amount_counts_steps(duration):
    """One entry for each minute.

    Args:
        duration (int): The length of the run, in minutes.
    """
    return np.zeros(duration)  # unknown: [unmodelled-statement]


def bad_count_of_mixed_units(duration, step):
    """One entry for each step.

    Args:
        duration (int): The length of the run, in minutes.
        step (int): The step, in seconds.
    """
    return np.zeros(int(duration / step))  # error: [scale]


def unk_advance_ratio(speed, rate, diameter):
    """The advance ratio of a propeller.

    Args:
        speed (float): Airspeed [m/s]
        rate (float): Rate of turning [rev/s]
        diameter (float): Diameter [m]

    Returns:
        float: Advance ratio [-]
    """
    return speed / (rate * diameter)  # unknown: [unmodelled-statement]


def bad_tip_speed(rate, radius):
    """The speed of a blade's tip.

    Args:
        rate (float): Rate of turning [rev/s]
        radius (float): Radius [m]

    Returns:
        float: Speed [m/s]
    """
    return rate * radius  # error: [scale]


def unk_entry_of_a_table(share, row: int):
    """A part of a listed length.

    Args:
        share (float): Share [-]

    Returns:
        float: Length [m]
    """
    return share * STEPS[row]  # unknown: [unmodelled-statement]


def bad_converted_twice(speed):
    """This conflict lies in a number, and has no core.

    Args:
        speed (float): Speed [m/s]

    Returns:
        float: Speed [m/s]
    """
    return speed / 3.6  # error: [converted-twice]


def ok_interpolation(speed: Annotated[float, "m/s"], i: int) -> Annotated[float, "1"]:
    share = (speed - SPEEDS[i]) / (SPEEDS[i + 1] - SPEEDS[i])
    return GRIPS[i] + share * (GRIPS[i + 1] - GRIPS[i])


def not_a_step_of_another_table(speed: Annotated[float, "m/s"], i: int) -> Annotated[float, "1"]:
    return (speed - SPEEDS[i]) / (STEPS[i + 1] - STEPS[i])


def open_round_number_under_a_root(height: Annotated[float, "m"]) -> Annotated[float, "m/s"]:
    return math.sqrt(20 * height)  # underconstrained: [undeclared-coefficient]


def bad_two_under_a_root(height: Annotated[float, "m"]) -> Annotated[float, "m/s"]:
    return math.sqrt(2 * height)  # error: [dimension]


def open_named_amount(pressure: Annotated[float, "Pa"]) -> Annotated[float, "N"]:
    area = 20
    return pressure * area  # underconstrained: [undeclared-coefficient]


def either(length, time, mode):
    return length if mode.lower() == "length" else time


def ok_recased_mode(x: Annotated[float, "m"], t: Annotated[float, "s"]) -> Annotated[float, "m"]:
    return either(x, t, "Length")


def bad_recased_mode(x: Annotated[float, "m"], t: Annotated[float, "s"]) -> Annotated[float, "m"]:
    return either(x, t, "Time")  # error: [dimension]


def in_si(**given):
    found = []
    for key, value in given.items():
        if "length" in key:
            found.append(value * 1000)
        if key == "time":
            found.append(value * 3600)
    return found


def ok_keys_choose(x: Annotated[float, "km"], t: Annotated[float, "h"]) -> Annotated[float, "m/s"]:
    length, time = in_si(road_length=x, time=t)
    return length / time


def bad_keys_choose(x: Annotated[float, "km"], t: Annotated[float, "h"]) -> Annotated[float, "m/s"]:
    length, time = in_si(time=x, road_length=t)
    return length / time  # error: [scale]


def bad_helper(length, time):
    """A sum that no arguments can put right.

    Args:
        length (float): Length [m]
        time (float): Time [s]
    """
    return length + time  # error: [dimension]  # unknown: [unmodelled-statement]


def unk_caller_of_a_bad_helper(length, time):
    return bad_helper(length, time)


def bad_caller_with_its_own_conflict(length, time):
    """It is wrong whatever the helper does.

    Args:
        length (float): Length [m]
        time (float): Time [s]
    """
    return bad_helper(length, time), length - time  # error: [dimension]


def total(first, second):
    return first + second  # error: [dimension]


def bad_arguments_of_a_sound_helper(length, time):
    """The helper is sound by itself, so the conflict is this caller's.

    Args:
        length (float): Length [m]
        time (float): Time [s]
    """
    return total(length, time)


def unk_results_in_a_dict(length, time, table):
    """The documented result is a dict's entry, and not the dict.

    Args:
        length (float): Length [m]
        time (float): Time [s]

    Returns:
        float: Speed [m/s]
    """
    # unknown: [unsupported-operation]
    found = {"speed": length / time, "length": length, "extra": table.lookup(length)}
    return found  # noqa: RET504


def bad_unit_beside_the_name(day):
    """The sun's declination.

    Parameters
    ----------
    day : float
        The angle of the day [deg]

    Returns
    -------
    declination (radians) : float
        Its angle from the equator.
    """
    return day  # error: [scale]


def unk_horner(height, table):
    """A polynomial.

    :param height: Height [m]
    """
    total = 0.0
    for coefficient in table:
        total = total * height + coefficient  # unknown: [unmodelled-statement]
    return total


def bad_indented_fields(height, time):
    """The fields are further in than the text.
        :param height: Height [m]
        :param time: Time [s]
    See the manual.
    """
    return height + time  # error: [dimension]


class Bound:
    lower: float  # unknown: [unmodelled-statement]


def unk_fields_of_entries(height, time, bounds: dict[str, Bound], first: str, second: str):
    """Each entry bounds another quantity.

    :param height: Height [m]
    :param time: Time [s]
    """
    return height > bounds[first].lower and time > bounds[second].lower


def unk_offset_as_a_default(air, zero=273.15):
    """Convert.

    :param air: Temperature [°C]
    :return: Temperature [K]
    """
    return air + zero  # unknown: [unmodelled-statement]


def unk_guess_of_either_length(has_load):
    guess = [1.0, 2.0] if has_load else [1.0, 2.0, 3.0]
    # unknown: [unmodelled-statement]
    return scipy.optimize.minimize(lambda it: work(it[0], it[1]), guess).fun


def bad_one_entry_of_a_guess_in_two_units():
    # error: [dimension]
    return scipy.optimize.minimize(lambda it: work(it[0], it[0]), [1.0, 2.0]).fun


def unk_bare_bounds_of_a_guess():
    (free,) = scipy.optimize.fsolve(lambda it: np.exp(it[0]) - 2, [0.5])
    return work(3.0, 1 + 1 / (1 + np.exp(-free)))  # unknown: [unsupported-operation]


# fmt: off
WRAPPED = (
    1000.0  # kg/m^3
)
# fmt: on


def bad_keyword_section(*, volume, mass):
    """Add what differs.

    Keyword Args:
        volume: Volume in m**3
        mass: Mass [g]
    """
    return WRAPPED * volume + mass  # error: [scale]


def ok_unit_object_is_no_name():
    return 20 * u.deg_C


def unk_assorted_products(height, time):
    """Each entry of the row has its own unit.

    :param height: Height [m]
    :param time: Time [s]
    """
    row = [height * height, height * time, time * time]
    return np.ravel(row)  # unknown: [unmodelled-statement]
