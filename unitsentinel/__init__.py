"""Exact checks that a computation's physical units agree. These names are the whole public API."""

from unitsentinel.api import convert, from_sympy, unit, verify
from unitsentinel.errors import (
    CertificateError,
    FileError,
    GraphError,
    UnitError,
    UnitSentinelError,
)
from unitsentinel.graph.codec import decode_graph
from unitsentinel.graph.model import Graph, encode_graph
from unitsentinel.limits import Limits
from unitsentinel.proof.certificate import Certificate, certify
from unitsentinel.proof.replay import Replay, replay
from unitsentinel.result import Result
from unitsentinel.sources.builder import Builder
from unitsentinel.sources.terms import Term
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit
from unitsentinel.version import __version__

__all__ = [
    "Builder",
    "Certificate",
    "CertificateError",
    "FileError",
    "Graph",
    "GraphError",
    "Limits",
    "Registry",
    "Replay",
    "Result",
    "Term",
    "Unit",
    "UnitError",
    "UnitSentinelError",
    "__version__",
    "certify",
    "convert",
    "decode_graph",
    "encode_graph",
    "from_sympy",
    "replay",
    "unit",
    "verify",
]
