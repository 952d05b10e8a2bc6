"""`import.json`: what stands for the log of training when the weights come from elsewhere."""

from collections.abc import Sequence

from harness import jcs
from harness.formats import weights
from harness.formats.bundle import checked_activations
from harness.hashing import digest, sized

NAME = "import.json"
SCHEMA = "harness.import/v1"
GRAPH_SCHEMA = "harness.import/v2"


def to_bytes(data_root: bytes, binary32_weights: bytes, activations: Sequence[str]) -> bytes:
    return jcs.dumps(
        {
            "schema": SCHEMA,
            "data": data_root.hex(),
            "model_hash": weights.sha256(binary32_weights).hex(),
            "activations": activations,
        }
    )


def of_graph(data_root: bytes, graph: bytes) -> bytes:
    model_hash = weights.sha256(graph).hex()
    return jcs.dumps({"schema": GRAPH_SCHEMA, "data": data_root.hex(), "model_hash": model_hash})


def commitment(record: bytes) -> bytes:
    return digest("CT:IMPORT:v1", sized(record))


def activations(record: bytes, layers: int) -> list[str]:
    document = jcs.load_stored(record, NAME)
    names = document.get("activations") if isinstance(document, dict) else None
    return checked_activations(names, layers, NAME)
