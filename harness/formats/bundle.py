"""`model.bundle`: all that a device needs, under one attestation root."""

import attrs

from harness import jcs
from harness.data.interface import CHAIN, GRAPH, PIXELS, Interface
from harness.errors import StageError
from harness.formats import graph as graphs
from harness.formats import weights
from harness.formats.binary import Reader, header
from harness.formats.weights import Format, Weights
from harness.hashing import digest, merkle_root, sized
from harness.ir import chains
from harness.ir.graph import Graph
from harness.train.network import relus

NAME = "model.bundle"
SCHEMAS = {it: f"harness.manifest/v{it}" for it in (PIXELS, CHAIN, GRAPH)}
MAX_BYTES = 96 * 2**20
"""The most weights that a model may have take 61 MiB. Loading needs about 15 times the size."""

_MAGIC = b"CHBN"


def certificate_digest(certificate: bytes) -> bytes:
    return digest("CQ:CERT:v1", sized(certificate))


def config_digest(config: bytes) -> bytes:
    return digest("CH:CONFIG:v1", sized(config))


@attrs.frozen(repr=False)
class Bundle:
    """The bytes of its sections."""

    version: int
    manifest: bytes
    weights: bytes
    """Those of a dense chain, or a whole graph."""
    certificate: bytes
    config: bytes
    claim: bytes | None = None
    """What unitsentinel found. A model of pixels has no units, and no such section."""

    def root(self) -> bytes:
        return merkle_root(
            (
                digest("CD:MANIFEST:v1", sized(self.manifest)),
                weights.sha256(self.weights),
                certificate_digest(self.certificate),
                config_digest(self.config),
                *([] if self.claim is None else [digest("CD:CLAIM:v1", sized(self.claim))]),
            )
        )

    def to_bytes(self) -> bytes:
        sections = [sized(it) for it in attrs.astuple(self)[1:] if it is not None]
        return b"".join((header(_MAGIC, self.version), *sections, self.root()))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bundle":
        if len(data) > MAX_BYTES:
            raise StageError(f"{NAME}: over the limit of {MAX_BYTES:,} bytes")
        reader = Reader(NAME, data, _MAGIC, latest=GRAPH)
        bundle = cls(
            reader.version, *(reader.sized() for _ in range(4 if reader.version == PIXELS else 5))
        )
        reader.seal(bundle.root())
        return bundle

    def document(self, section: str) -> dict[str, object]:
        content = jcs.load_stored(getattr(self, section), f"{NAME}: {section}")
        if not isinstance(content, dict):
            raise StageError(f"{NAME}: {section}: not a JSON object")
        return content

    def contents(self) -> tuple[Graph, Interface]:
        """Return the network and its interface, if the other sections agree with them."""
        manifest, schema = self.document("manifest"), SCHEMAS[self.version]
        if manifest.get("schema") != schema:
            raise StageError(f"{NAME}: manifest: the schema is not {schema}")
        if self.version == GRAPH:
            graph = graphs.from_bytes(self.weights)
        else:
            model, activations = self._chain()
            graph = chains.graph_of(model.layers, activations)
        if self.document("certificate").get("quant_hash") != weights.sha256(self.weights).hex():
            raise StageError(f"{NAME}: the certificate is for other weights")
        interface = Interface.of_pixels(graph.input_size)
        if self.version != PIXELS:
            interface = Interface.from_document(manifest.get("interface"), NAME, self.version)
        if [graph.input_size, graph.output_size] != interface.sizes():
            raise StageError(f"{NAME}: the manifest describes other columns than layers")
        return graph, interface

    def _chain(self) -> tuple[Weights, list[str]]:
        """Return the weights and the activations of a bundle that holds a dense chain."""
        manifest, model = self.document("manifest"), Weights.from_bytes(self.weights, Format.Q16)
        if manifest.get("layers") != model.sizes:
            raise StageError(f"{NAME}: the manifest describes other layers than the weights have")
        if self.version == PIXELS:
            return model, relus(len(model.layers))
        return model, checked_activations(manifest.get("activations"), len(model.layers), NAME)


def checked_activations(names: object, layers: int, file: str) -> list[str]:
    known = list(chains.ACTIVATIONS)
    if not (isinstance(names, list) and len(names) == layers and all(it in known for it in names)):
        raise StageError(f"{file}: it does not name an activation for each layer")
    return names
