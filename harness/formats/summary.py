"""The counts and measurements of a run, which its report holds. No commitment covers them."""

from typing import TypedDict


class Summary(TypedDict, total=False):
    """Each stage adds its own keys, so a run that fails lacks those of the later stages."""

    # The data stage. The first five are absent for pixels.
    task: str
    inputs: list[str]
    label: str
    unit: str | None
    unit_warnings: list[str]
    rows: int
    samples: int
    split: str
    split_description: str
    cautions: list[str]
    assumptions: list[str]

    # The training stage, which either trains or imports.
    steps: int
    training_faults: list[str]
    imported_operators: dict[str, int]
    imported_layers: list[int]

    # The quant stage. The integer errors count 2⁻³², and the texts are in the label's unit.
    max_error: int
    output_error_bound: int | None
    output_error: int
    label_error_bound: str | None
    label_error: str
    measured_rows: int

    # The inference stage. A classifier has an accuracy, and a regression an RMSE.
    held_out: int
    largest_output: int
    scored: int
    score: float | None
    correct: int
    accuracy: float
    baseline_accuracy: float
    rmse: float
    baseline_rmse: float

    # The monitor stage.
    drift_windows: int
    violations: dict[str, int]
    first_violations: dict[str, str]
    warnings: list[str]

    # The whole run.
    accepted: list[str]
    shortfalls: list[str]
