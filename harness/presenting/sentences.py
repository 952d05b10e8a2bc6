"""What a run's summary says, in words that the terminal and the page share."""

from collections.abc import Iterator
from decimal import ROUND_UP, Context

from harness.data.headings import listed
from harness.data.splits import NONE
from harness.formats.summary import Summary
from harness.ops.bounds import ERROR_BITS
from unitsentinel.report.text import counted

NO_BETTER = "the model does no better than the baseline"


def findings(summary: Summary) -> Iterator[str]:
    if "held_out" in summary:
        yield f"Data: {data(summary)}"
        if "inputs" in summary:
            yield f"Inputs: {listed(summary['inputs'])}"
        if "scored" in summary:
            yield f"Split: {split(summary)}"
            yield f"{'Overall' if _is_scored_whole(summary) else 'Held-out'} {score(summary)}"
        yield f"Quantisation error: {quantisation(summary)}"
    if "violations" in summary:
        yield monitor_line(summary)


def data(summary: Summary) -> str:
    if operators := summary.get("imported_operators"):
        origin = "imported " + ", ".join(f"{count:,} {name}" for name, count in operators.items())
    elif "steps" in summary:
        origin = f"{summary['steps']:,} training steps"
    else:
        origin = f"imported layers {'-'.join(map(str, summary.get('imported_layers', ())))}"
    return f"{summary['samples']:,} of {summary['rows']:,} rows; {origin}"


def _is_scored_whole(summary: Summary) -> bool:
    return summary["scored"] != summary["held_out"] or summary["split"] == NONE


def split(summary: Summary) -> str:
    if _is_scored_whole(summary):
        return f"none; the imported model is scored on all {summary['scored']:,} rows"
    return f"held out {summary['split_description']} ({counted(summary['held_out'], 'row')})"


def unit(summary: Summary) -> str:
    """Return what follows a number in the label's unit."""
    return "" if summary["unit"] in (None, "1") else f" {summary['unit']}"


def score(summary: Summary) -> str:
    if "rmse" in summary:
        ours, trivial = (
            f"{it:.4g}{unit(summary)}" for it in (summary["rmse"], summary["baseline_rmse"])
        )
        explained = "" if summary["score"] is None else f"; R² {summary['score']:.4f}"
        return f"RMSE: {ours} (baseline {trivial}, from always giving the mean){explained}"
    line = "accuracy: {accuracy:.1%} ({correct:,} of {scored:,}"
    if "inputs" in summary:
        line += "; baseline {baseline_accuracy:.1%}, from always giving the commonest class"
    return line.format_map(summary) + ")"


def beats_baseline(summary: Summary) -> bool:
    if "rmse" in summary:
        return summary["rmse"] < summary["baseline_rmse"]
    return summary["accuracy"] > summary["baseline_accuracy"]


def output_errors(summary: Summary) -> tuple[str | None, str | None]:
    """Return the proved bound and the measured error, in the label's unit for a regression."""
    if "label_error" in summary:
        proved = summary["label_error_bound"]
        return proved and proved + unit(summary), summary["label_error"] + unit(summary)
    bound, error = summary.get("output_error_bound"), summary.get("output_error")
    return None if bound is None else size(bound), None if error is None else size(error)


def quantisation(summary: Summary) -> str:
    bound, error = output_errors(summary)
    weights = f"weights {size(summary['max_error'])}, " if "max_error" in summary else ""
    if bound is None and error:
        rows = counted(summary["measured_rows"], "row")
        return f"{weights}outputs not bounded; {error} on {rows}, which is only measured"
    proved = "not bounded" if bound is None else f"at most {bound}"
    return f"{weights}outputs {proved}" + (f", and {error} as measured" if error else "")


def size(error: int) -> str:
    return f"{Context(prec=2, rounding=ROUND_UP).divide(error, 1 << ERROR_BITS):f}"


def monitor_line(summary: Summary) -> str:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in summary["violations"].items())
    windows = counted(summary["drift_windows"], "window")
    return f"Monitor: {counts or 'no'} violations; {windows} checked for drift"


def warnings(summary: Summary) -> Iterator[str]:
    """Yield what a reader must know before relying on a run that passed."""
    if summary.get("training_faults"):
        yield f"training saturated: {', '.join(summary['training_faults'])}"
    yield from summary.get("warnings", ())
    yield from summary.get("unit_warnings", ())
    yield from summary.get("cautions", ())
    yield from (f"accepted: {it}" for it in summary["accepted"])
    is_told = any(it.startswith(NO_BETTER) for it in summary["accepted"])
    if "scored" in summary and not beats_baseline(summary) and not is_told:
        yield f"{NO_BETTER}; try more rows or epochs"
    if "output_error_bound" in summary and summary["output_error_bound"] is None:
        cause = "a sum may saturate for some inputs"
        if "imported_operators" in summary:
            cause = "it grows too loose over the layers, so the error is only measured"
        yield f"no error bound could be proved, since {cause}; --require-bound makes this a failure"
