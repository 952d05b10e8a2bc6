"""`model.bundle`: all that a device needs, under one attestation root."""

from typing import Any

import attrs

from harness import jcs
from harness.data.columns import Interface
from harness.errors import HarnessError, StageError
from harness.fixed.functions import ACTIVATIONS
from harness.formats import weights
from harness.formats.binary import Reader, header
from harness.formats.weights import Format, Weights
from harness.hashing import digest, merkle_root, sized
from harness.train.network import relus

NAME = "model.bundle"
SCHEMA = "harness.manifest/v1"
TABLE_SCHEMA = "harness.manifest/v2"

_MAGIC = b"CHBN"


def certificate_digest(certificate: bytes) -> bytes:
    return digest("CQ:CERT:v1", sized(certificate))


def config_digest(config: bytes) -> bytes:
    return digest("CH:CONFIG:v1", sized(config))


@attrs.frozen(repr=False)
class Bundle:
    """The bytes of its sections."""

    manifest: bytes
    weights: bytes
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
        sections = [sized(it) for it in attrs.astuple(self) if it is not None]
        return b"".join((header(_MAGIC, 1 if self.claim is None else 2), *sections, self.root()))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bundle":
        reader = Reader(NAME, data, _MAGIC, latest=2)
        bundle = cls(*(reader.sized() for _ in range(4 if reader.version == 1 else 5)))
        reader.seal(bundle.root())
        return bundle

    def document(self, section: str) -> dict[str, Any]:
        try:
            found = jcs.loads(getattr(self, section))
        except HarnessError as error:
            raise StageError(f"{NAME}: {section}: {error}") from None
        if not isinstance(found, dict):
            raise StageError(f"{NAME}: {section}: not a JSON object")
        return found

    def model(self) -> Weights:
        """The weights, checked to be those that the manifest and certificate describe."""
        manifest, model = self.document("manifest"), Weights.from_bytes(self.weights, Format.Q16)
        schema = SCHEMA if self.claim is None else TABLE_SCHEMA
        if manifest.get("schema") != schema:
            raise StageError(f"{NAME}: manifest: the schema is not {schema}")
        if manifest.get("layers") != model.sizes:
            raise StageError(f"{NAME}: the manifest describes other layers than the weights have")
        if self.document("certificate").get("quant_hash") != weights.sha256(self.weights).hex():
            raise StageError(f"{NAME}: the certificate is for other weights")
        return model

    def interface(self) -> Interface | None:
        if self.claim is None:
            return None
        manifest = self.document("manifest")
        found = Interface.from_document(manifest.get("interface"), NAME)
        sizes = manifest.get("layers")
        if not isinstance(sizes, list) or sizes[:1] + sizes[-1:] != found.sizes():
            raise StageError(f"{NAME}: the manifest describes other columns than layers")
        return found

    def activations(self, layers: int) -> list[str]:
        if self.claim is None:
            return relus(layers)
        return checked_activations(self.document("manifest").get("activations"), layers, NAME)


def checked_activations(names: object, layers: int, file: str) -> list[str]:
    known = list(ACTIVATIONS)
    if not (isinstance(names, list) and len(names) == layers and all(it in known for it in names)):
        raise StageError(f"{file}: it does not name an activation for each layer")
    return names
