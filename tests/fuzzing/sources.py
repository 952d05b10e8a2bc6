"""Python files that declare units in each way, with a hole for the text that is damaged."""

DOCUMENTED = """\
def distance(speed, time, *rest):
    {!r}
    return speed * time


class Tank:
    {!r}

    def level(self):
        return self.volume / self.area
"""

DOCSTRINGS = (
    """The distance, in metres.

    Args:
        speed (float): Ground speed [km/h], or 0 at rest
        time (float): How long it lasts, in seconds.

    Returns:
        float: Distance (m)

    Attributes:
        volume: in litres
        area: The base, in square feet.
    """,
    """Distance.

    Parameters
    ----------
    speed, time : array_like, optional
        Speed in m/s and time in s. Default 3 [W/m^2]
    *rest : :math:`kg\\,m^{-3}`

    Returns
    -------
    d : float
        Distance, [m]
    t : float
        Temperature difference in degrees Celsius
    """,
    """:param speed: the speed (knots)
    :type speed: float, m s-1
    :param time: minutes since the start
    :ivar volume: m**3
    :returns: nautical miles
    :rtype: Quantity["km"]
    """,
)

COMMENTED = """\
LIMIT = 30.0  # {0}


# {0}
def top():
    return LIMIT


def distance(
    speed,  # {0}
    time,  # s
):  # {0}
    return min(speed, top()) * time  # {0}
"""

COMMENTS = (
    *("m/s", "[kg]", "in milliseconds", "the speed over ground [km/h]", "degrees C", "W m-2 K-1"),
    *("unitsentinel: ignore[scale] the gauge is in feet", "noqa: E501  # m"),
)

STUB = """\
from typing import Annotated, overload

G: Annotated[float, "m/s^2"]

def rate(x: Annotated[float, "$x"], t: Annotated[float, "$t"]) -> Annotated[float, "$x / $t"]: ...
@overload
def step(x: Annotated[float, "abs($x)"]) -> tuple[Annotated[float, "delta($x)"], int]: ...

class Gauge:
    depth: Annotated[float, "ft"]
    def read(self, *at: Annotated[float, "$a^(1/2)"]) -> list[Annotated[float, "$a"]]: ...
"""

CALLER = """\
from typing import Annotated

import vendor


def use(x: Annotated[float, "m"], t: Annotated[float, "s"], gauge: vendor.Gauge):
    change, _ = vendor.step(x)
    return vendor.rate(change, t) / vendor.G, gauge.read(x, x)[0], gauge.depth
"""
