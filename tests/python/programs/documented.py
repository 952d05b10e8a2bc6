"""Units in docstrings and comments."""

import math
from dataclasses import dataclass

import numpy as np

G = 9.80665  # m/s^2
TIMEOUT = 5 * 60  # minutes
LIMIT = 250  # in milliseconds


def ok_numpydoc(m, D):
    """Mass flux.

    Parameters
    ----------
    m : float
        Mass flow rate, [kg/s]
    D : float
        Diameter of the pipe at point 1 [m]

    Returns
    -------
    flux : float
        Mass flux, [kg/m^2/s]
    """
    return 4 * m / (math.pi * D * D)


def bad_numpydoc(D):
    """Area.

    Parameters
    ----------
    D : float
        Diameter, [m]

    Returns
    -------
    float
        Area, [m^3]
    """
    return math.pi * D * D / 4  # error: [dimension]


def bad_google(tilt):
    """Projection.

    Args:
        tilt (float): The tilt in decimal degrees.
    """
    return np.cos(tilt)  # error: [scale]


def ok_google(tilt):
    """Projection.

    Args:
        tilt (float): The tilt in decimal degrees.
    """
    return np.cos(np.radians(tilt))


def bad_sphinx(speed, time):
    """Distance.

    :param float speed: Speed (km/h)
    :param time: Duration, in seconds.
    :returns: The distance in metres.
    """
    return speed * time  # error: [scale]


def bad_caller(radius):
    """Call with the wrong unit.

    Args:
        radius: Radius [mm]
    """
    return ok_numpydoc(1.0, radius)  # error: [scale]


def ok_several_results(d, t):
    """Motion.

    Parameters
    ----------
    d, t : float
        Two lengths [m]

    Returns
    -------
    total : float
        Their sum [m]
    ratio : float
        Their ratio [-]
    """
    return d + t, d / t


def ok_open_kind(base, lift):
    """`lift` could be a temperature or a difference, and only the second fits.

    Args:
        base: Inlet temperature [K]
        lift: What the pump adds [K]

    Returns:
        Outlet temperature [K]
    """
    return base + lift


def bad_two_temperatures(inlet, outlet):
    """Both are plainly temperatures.

    Args:
        inlet: Inlet temperature [C]
        outlet: Outlet temperature [K]
    """
    return outlet - inlet  # error: [offset]


def bad_celsius_in_a_product(temperature, pressure):
    """A ratio that needs kelvins.

    Args:
        temperature: Air temperature [°C]
        pressure: Pressure [Pa]
    """
    return pressure / temperature  # error: [offset]


def bad_commented_parameters(
    height,  # m
    time,  # [s]
):
    return height + time  # error: [dimension]


def bad_commented_result():  # s
    return LIMIT  # error: [scale]


def bad_commented_variable(time):
    start = 2.0  # s
    height = 0.5 * G * start  # m  # error: [dimension]
    return height, time


def ok_name_bound_again():
    x = 2.0  # m
    x = x * G
    x = G
    return x, G


@dataclass
class Tank:
    """A tank.

    Attributes:
        volume (float): Volume, in litres.
    """

    volume: float
    flow: float  # L/min

    def ok_time(self):
        """Return the time to drain it, in minutes."""
        return self.volume / self.flow

    def bad_time(self):
        """Return the time to drain it, in seconds."""
        return self.volume / self.flow  # error: [scale]


class Pipe:
    """A pipe.

    Parameters
    ----------
    length : float
        Length [ft]
    """

    def __init__(self, length):
        self.length = length * 0.3048  # m

    def bad_length(self):
        """The length in feet."""
        return self.length  # error: [scale]


def ok_trusted_statement(speed, time):
    """The drag law is fitted, and the rest is proved.

    Args:
        speed: Speed [m/s]
        time: Time [s]

    Returns:
        Distance [m]
    """
    drift = np.log(speed) * speed**1.3 + time  # unitsentinel: trust
    return (speed + drift) * time


def bad_beside_a_trusted_statement(speed, time):
    """Only the marked statement is trusted.

    Args:
        speed: Speed [m/s]
        time: Time [s]
    """
    note = "# unitsentinel: trust"
    # unitsentinel: trust
    drift = np.log(speed)
    return speed + time + drift, note  # error: [dimension]
