"""A patient's risk, from a registry's table and a validated form. The model takes an array."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, field_validator

Registry = Annotated[
    pd.DataFrame,
    {"weight": "lb", "height": "in", "systolic": "mmHg", "diastolic": "mmHg", "pulse": "1/min"},
]
Features = Annotated[np.ndarray, ["kg/m^2", "mmHg", "mmHg", "1/min", "1"]]
RENAMES = {"visits": "form"}


class Form(BaseModel):
    weight: Annotated[float, "lb"]
    height: Annotated[float, "in"]
    systolic: Annotated[float, "mmHg"]
    diastolic: Annotated[float, "mmHg"]
    pulse: Annotated[float, "1/min"] = 72.0

    @field_validator("height")
    @classmethod
    def is_plausible(cls, height):
        if height <= 0:
            raise ValueError("the height must be positive")
        return height


def training(visits: Registry) -> Features:
    metres = visits["height"] * 0.0254
    bmi = visits["weight"] * 0.45359237 / metres**2
    mean_pressure = (visits["systolic"] + 2 * visits["diastolic"]) / 3
    stage = np.select([visits["systolic"] >= 140, visits["systolic"] >= 130], [2, 1], 0)
    gap = visits["systolic"] - visits["diastolic"]
    return np.column_stack(
        [bmi.clip(12, 60), mean_pressure, gap, visits["pulse"].fillna(72), stage]
    )


def serving(form: Form) -> Features:
    metres = form.height * 0.0254
    bmi = form.weight * 0.45359237 / (metres * metres)
    gap = form.systolic - form.diastolic
    if form.systolic >= 140:
        stage = 2
    elif form.systolic >= 130:
        stage = 1
    else:
        stage = 0
    return np.array([[max(12, min(bmi, 60)), form.diastolic + gap / 3, gap, form.pulse, stage]])


def samples(random):
    rows = [
        {
            "weight": random.uniform(60, 450),
            "height": random.uniform(55, 80),
            "systolic": random.choice((130, 140, random.uniform(95, 180))),
            "diastolic": random.uniform(55, 94),
        }
        | random.choice(({}, {"pulse": random.uniform(45, 120)}))
        for _ in range(30)
    ]
    return pd.DataFrame(rows), [Form(**it) for it in rows]
