from typing import Annotated

import numpy as np

M = Annotated[float, "m"]
Km = Annotated[float, "km"]
S = Annotated[float, "s"]
Mps = Annotated[float, "m/s"]
Kph = Annotated[float, "km/h"]
Kg = Annotated[float, "kg"]
One = Annotated[float, "1"]
Celsius = Annotated[float, "degC"]
Metres = Annotated[np.ndarray, "m"]
Seconds = Annotated[np.ndarray, "s"]

G: Annotated[float, "m/s^2"] = 9.80665


def to_mps(speed: Kph) -> Mps:
    return speed / 3.6


def ratio(top, bottom):
    return top / bottom
