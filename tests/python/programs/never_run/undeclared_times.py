"""Durations whose type is not declared, so that no argument can be made for a run."""

from typing import Annotated

import pandas as pd

Hours = Annotated[float, "h"]


def bad_days_of_an_undeclared_column(log: Annotated[pd.DataFrame, {"d": "m"}]) -> Hours:
    return log["when"].diff().dt.days  # error: [scale]


def bad_days_between_undeclared_dates(start, end) -> Hours:
    return (end - start).days  # error: [scale]


def unk_days_of_any_object(plan) -> Hours:
    return plan.days  # unknown: [unsupported-operation]
