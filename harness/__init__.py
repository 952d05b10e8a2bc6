"""A seven-stage ML pipeline in integers, whose commitments are the same on every machine.

These names are the whole public API. They load on first use, because pytest imports this package
at every start for its plugin.
"""

from typing import TYPE_CHECKING

from unitsentinel.base.exports import lazily

_HOMES = {
    "answers": "Predictions",
    "api": "compare export_c load predict run run_stage",
    "artifacts": "Audit verify",
    "comparison": "Comparison",
    "config": "Config",
    "errors": "HarnessError",
    "formats.record": "STAGES",
    "predicting": "Model",
    "results": "Result StageResult",
}

if TYPE_CHECKING:
    from harness.answers import Predictions as Predictions
    from harness.api import compare as compare
    from harness.api import export_c as export_c
    from harness.api import load as load
    from harness.api import predict as predict
    from harness.api import run as run
    from harness.api import run_stage as run_stage
    from harness.artifacts import Audit as Audit
    from harness.artifacts import verify as verify
    from harness.comparison import Comparison as Comparison
    from harness.config import Config as Config
    from harness.errors import HarnessError as HarnessError
    from harness.formats.record import STAGES as STAGES
    from harness.predicting import Model as Model
    from harness.results import Result as Result
    from harness.results import StageResult as StageResult
else:
    __all__, __getattr__, __dir__ = lazily(__name__, _HOMES)
