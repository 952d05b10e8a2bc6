"""Exact checks that a computation's physical units agree.

These names are the whole public API. They load on first use, because pytest imports this package
at every start for its plugin.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from unitsentinel.base.exports import lazily

_HOMES = {
    "api": """certify check compare convert from_onnx from_sympy plan record_model repair replay
        unit verify""",
    "comparing.plan": "Plan",
    "comparing.record": "Comparison decode_comparison",
    "base.errors": """CertificateError FileError GraphError MismatchError PlanError UnitError
        UnitSentinelError""",
    "graph.codec": "decode_graph",
    "graph.model": "Graph encode_graph",
    "base.budgets": "Limits",
    "proof.certificate": "Certificate",
    "proof.replay": "Replay",
    "repairing.budget": "RepairLimits",
    "repairing.record": "Repair",
    "proof.result": "Report Result",
    "frontends.symbolic.builder": "Builder",
    "frontends.symbolic.terms": "Term",
    "units.registry": "Registry",
    "units.unit": "Unit",
    "base.version": "__version__",
}


def load_ipython_extension(shell: object) -> None:
    """Start checking each cell. IPython calls this for `%load_ext unitsentinel`."""
    import_module("unitsentinel.extension").load(shell)


def unload_ipython_extension(shell: object) -> None:
    """Stop checking cells. IPython calls this for `%unload_ext unitsentinel`."""
    import_module("unitsentinel.extension").unload(shell)


if TYPE_CHECKING:
    from unitsentinel.api import certify as certify
    from unitsentinel.api import check as check
    from unitsentinel.api import compare as compare
    from unitsentinel.api import convert as convert
    from unitsentinel.api import from_onnx as from_onnx
    from unitsentinel.api import from_sympy as from_sympy
    from unitsentinel.api import plan as plan
    from unitsentinel.api import record_model as record_model
    from unitsentinel.api import repair as repair
    from unitsentinel.api import replay as replay
    from unitsentinel.api import unit as unit
    from unitsentinel.api import verify as verify
    from unitsentinel.base.budgets import Limits as Limits
    from unitsentinel.base.errors import CertificateError as CertificateError
    from unitsentinel.base.errors import FileError as FileError
    from unitsentinel.base.errors import GraphError as GraphError
    from unitsentinel.base.errors import MismatchError as MismatchError
    from unitsentinel.base.errors import PlanError as PlanError
    from unitsentinel.base.errors import UnitError as UnitError
    from unitsentinel.base.errors import UnitSentinelError as UnitSentinelError
    from unitsentinel.base.version import __version__ as __version__
    from unitsentinel.comparing.plan import Plan as Plan
    from unitsentinel.comparing.record import Comparison as Comparison
    from unitsentinel.comparing.record import decode_comparison as decode_comparison
    from unitsentinel.frontends.symbolic.builder import Builder as Builder
    from unitsentinel.frontends.symbolic.terms import Term as Term
    from unitsentinel.graph.codec import decode_graph as decode_graph
    from unitsentinel.graph.model import Graph as Graph
    from unitsentinel.graph.model import encode_graph as encode_graph
    from unitsentinel.proof.certificate import Certificate as Certificate
    from unitsentinel.proof.replay import Replay as Replay
    from unitsentinel.proof.result import Report as Report
    from unitsentinel.proof.result import Result as Result
    from unitsentinel.repairing.budget import RepairLimits as RepairLimits
    from unitsentinel.repairing.record import Repair as Repair
    from unitsentinel.units.registry import Registry as Registry
    from unitsentinel.units.unit import Unit as Unit
else:
    __all__, __getattr__, __dir__ = lazily(__name__, _HOMES)
