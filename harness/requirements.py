"""What a model must achieve, beyond giving the same bits."""

from collections.abc import Iterator

from harness.config import Config
from harness.doubts import Doubt
from harness.formats.summary import Summary
from harness.presenting import sentences

_FEWEST_STEPS, _FEWEST_SCORED = 100, 20
"""A shorter or smaller training run is a trial of the pipeline, and its score says little."""
_LEAST_PRECISION = 100
"""The measured error may be one part in so many of the largest output."""


def precision_doubts(summary: Summary) -> Iterator[Doubt]:
    """Yield a doubt if fixed point spoils a graph."""
    error, largest = summary.get("output_error", 0), summary.get("largest_output")
    if largest is not None and error * _LEAST_PRECISION > largest:
        yield Doubt(
            f"fixed point is too coarse for the model: it is off by {sentences.size(error)}, where "
            f"its largest output is {sentences.size(largest)}",
            "scale its inputs and labels to about one, and train it again",
            "error",
        )


def score_doubts(summary: Summary) -> Iterator[Doubt]:
    """Yield a doubt if a model of a table has learnt nothing."""
    if "scored" not in summary or "inputs" not in summary or sentences.beats_baseline(summary):
        return
    finding = f"{sentences.NO_BETTER}: {sentences.score(summary)}"
    if "steps" not in summary:
        remedy = "check the order and units of its columns, and the order of its classes"
        yield Doubt(finding, remedy, "baseline")
    elif summary["steps"] >= _FEWEST_STEPS and summary["scored"] >= _FEWEST_SCORED:
        remedy = "check the label, or try more rows, more epochs or a lower learning rate"
        yield Doubt(finding, remedy, "baseline")


def shortfalls(summary: Summary, config: Config) -> Iterator[str]:
    """Yield each requirement of the user's that the model misses."""
    if "held_out" not in summary:
        return
    score, least = summary.get("score"), config.min_score
    if least is not None and score is None:
        yield f"there is no score to hold to --min-score {least}, as the label never varies"
    elif least is not None and score is not None and score < float(least):
        yield f"the score is {score:.6g}, below --min-score {least}"
    if config.require_bound and summary["output_error_bound"] is None:
        yield "no error bound could be proved, and --require-bound asks for one"
