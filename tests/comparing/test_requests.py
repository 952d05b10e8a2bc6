"""What a request's class does to its fields, held to what pydantic really does."""

import pandas as pd
import pytest

import unitsentinel as us
from tests.comparing.running import are_same

MODULE = """\
import enum
from typing import Annotated, NamedTuple
import pandas as pd
from pydantic import BaseModel, Field, field_validator, model_validator
from pydantic import field_validator as check

Kph = Annotated[float, "km/h"]
Maybe = Annotated[float | None, "km/h"]
COLUMN = "v"
def cap(v): return min(v, 120.0)
class Kind(enum.Enum):
    VAN, CAR = "van", "car"

class Request(BaseModel):
    kind: Kind
{fields}

def training(df: Annotated[pd.DataFrame, {{"v": "km/h"}}]): return {training}
def serving(req: Request): return {serving}
"""


def validator(body, name="first", on='field_validator("v")'):
    return f";@{on};def {name}(cls, v): return {body}"


CASES = [
    ("v: Kph = 15.0", 'df["v"].fillna(15)', "req.v", True),
    ("v: Kph = 15.0", 'df["v"]', "req.v", False),
    ("v: Maybe = 15.0", 'df["v"].fillna(15)', "req.v", False),
    ("v: Maybe = 15.0", 'df["v"].fillna(15) * 2', "req.v * 2", True),
    ("v: Maybe = None", 'df["v"].fillna(15)', 'req.model_dump().get("v", 15)', False),
    ("v: Kph" + validator("cap(v)"), 'df["v"].clip(upper=120)', "req.v", True),
    ("v: Kph" + validator("cap(v)"), 'df["v"]', "req.v", False),
    ("v: Kph" + validator("cap(v)", on="field_validator(COLUMN)"), 'df["v"]', "req.v", False),
    ("v: Kph" + validator("cap(v)", on='check("v")'), 'df["v"]', "req.v", False),
    ('v: Kph;_cap = field_validator("v")(cap)', 'df["v"]', "req.v", False),
    (
        "v: Kph" + validator("max(v, 20)") + validator("cap(v)", "then"),
        'df["v"].clip(20, 120)',
        "req.v",
        True,
    ),
    ("v: Kph = 200.0" + validator("cap(v)"), 'df["v"].clip(upper=120).fillna(200)', "req.v", True),
    (
        "v: Kph = Field(200.0, validate_default=True)" + validator("cap(v)"),
        'df["v"].clip(upper=120).fillna(200)',
        "req.v",
        False,
    ),
    ("v: Maybe = None" + validator("15 if v is None else v"), 'df["v"].fillna(15)', "req.v", False),
    ("v: Kph", 'df["v"] * (df["kind"] == "van")', "req.v * (req.kind is Kind.VAN)", True),
    ("v: Kph", 'df["v"] * (df["kind"] == "van")', 'req.v * (req.kind.value == "van")', True),
    ("v: Kph", 'df["v"] * (df["kind"] == "van")', 'req.v * (req.kind == "van")', False),
]
BODIES = [
    {"kind": "van", "v": 7.0},
    {"kind": "car", "v": 150.0},
    {"kind": "van"},
    {"kind": "car", "v": None},
]


@pytest.mark.parametrize(("fields", "training", "serving", "is_same"), CASES)
def test_the_answer_is_what_the_requests_show(tmp_path, fields, training, serving, is_same):
    lines = "\n".join(f"    {it}" for it in fields.split(";"))
    text = MODULE.format(fields=lines, training=training, serving=serving)
    exec(compile(text, "service", "exec", dont_inherit=True), names := {"__name__": __name__})
    pairs = []
    for body, expected in zip(BODIES, names["training"](pd.DataFrame(BODIES)), strict=True):
        try:
            answer = names["serving"](names["Request"](**body))
        except (TypeError, ValueError):
            continue
        pairs.append(([expected], [float("nan") if answer is None else answer]))
    assert are_same(*zip(*pairs, strict=True)) == is_same
    (path := tmp_path / "service.py").write_text(text)
    found = us.compare(f"{path}:training", f"{path}:serving", renames={"df": "req"})
    assert bool(found) == is_same, found


def test_a_helper_that_one_side_configures_is_not_the_same(write):
    write(
        "shared.py",
        "K = {'n': 2}\ndef tune(n): K['n'] = n\ndef smooth(v): return v.rolling(K['n']).mean()",
    )
    for name, line in (("t.py", ""), ("s.py", ""), ("tuned.py", "tune(4)")):
        write(name, f"from shared import smooth, tune\n{line}\ndef f(v: Kph): return smooth(v)")
    assert us.compare("t.py:f", "s.py:f")
    assert us.compare("t.py:f", "tuned.py:f").reason == "unseen-difference"
