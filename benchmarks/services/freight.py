"""A parcel's time in transit, from a carrier's table and a request that is a dataclass."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

import numpy as np
import pandas as pd

Shipments = Annotated[
    pd.DataFrame, {"miles": "mi", "pounds": "lb", "length": "in", "width": "in", "height": "in"}
]
Features = Annotated[
    pd.DataFrame, {"distance": "km", "density": "kg/m^3", "waited": "h", "size": "1", "load": "kg"}
]
SURCHARGE = {"express": 1.4, "fragile": 1.15}
TYPICAL: Annotated[float, "kg"] = 6.5
RENAMES = {"df": "parcel"}


@dataclass
class Parcel:
    booked: datetime
    collected: datetime
    service: str
    miles: Annotated[float, "mi"]
    pounds: Annotated[float, "lb"]
    length: Annotated[float, "in"]
    width: Annotated[float, "in"]
    height: Annotated[float, "in"]


def training(df: Shipments) -> Features:
    out = pd.DataFrame(index=df.index)
    mass = df["pounds"] * 0.45359237
    volume = (df["length"] * 0.0254) * (df["width"] * 0.0254) * (df["height"] * 0.0254)
    out["distance"] = df["miles"] * 1.609344
    out["density"] = mass / volume
    out["waited"] = (df["collected"] - df["booked"]) / pd.Timedelta(hours=1)
    out["size"] = np.log1p(mass / TYPICAL)
    out["load"] = mass * df["service"].map(SURCHARGE).fillna(1.0)
    out["weekend"] = (df["collected"].dt.day_of_week >= 5).astype(int)
    return out


def serving(parcel: Parcel) -> Features:
    mass = parcel.pounds * 0.45359237
    volume = parcel.length * parcel.width * parcel.height * 0.0254**3
    row = {
        "distance": parcel.miles * 1.609344,
        "density": mass / volume,
        "waited": (parcel.collected - parcel.booked).total_seconds() / 3600,
        "size": math.log(1 + mass / TYPICAL),
        "load": mass * SURCHARGE.get(parcel.service, 1.0),
        "weekend": 1 if parcel.collected.weekday() >= 5 else 0,
    }
    return pd.DataFrame([row])


def samples(random):
    rows = []
    for _ in range(30):
        booked = datetime(2024, 3, 1) + timedelta(hours=random.randrange(2000))
        sizes = {it: random.uniform(2, 40) for it in ("pounds", "length", "width", "height")}
        rows.append(
            sizes
            | {
                "booked": booked,
                "collected": booked + timedelta(minutes=random.randrange(5000)),
                "service": random.choice(("express", "fragile", "ground")),
                "miles": random.uniform(3, 2500),
            }
        )
    return pd.DataFrame(rows), [Parcel(**it) for it in rows]
