"""`model.bundle`: all that a device needs, under one attestation root."""

from typing import Any

import attrs

from harness import jcs
from harness.errors import HarnessError, StageError
from harness.formats import weights
from harness.formats.binary import Reader, header
from harness.formats.weights import Format, Weights
from harness.hashing import digest, merkle_root, sized

NAME = "model.bundle"
SCHEMA = "harness.manifest/v1"

_MAGIC = b"CHBN"


def certificate_digest(certificate: bytes) -> bytes:
    return digest("CQ:CERT:v1", sized(certificate))


def config_digest(config: bytes) -> bytes:
    return digest("CH:CONFIG:v1", sized(config))


@attrs.frozen(repr=False)
class Bundle:
    """The bytes of its four sections."""

    manifest: bytes
    weights: bytes
    certificate: bytes
    config: bytes

    def root(self) -> bytes:
        return merkle_root(
            (
                digest("CD:MANIFEST:v1", sized(self.manifest)),
                weights.sha256(self.weights),
                certificate_digest(self.certificate),
                config_digest(self.config),
            )
        )

    def to_bytes(self) -> bytes:
        return b"".join((header(_MAGIC), *map(sized, attrs.astuple(self)), self.root()))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bundle":
        reader = Reader(NAME, data, _MAGIC)
        bundle = cls(reader.sized(), reader.sized(), reader.sized(), reader.sized())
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
        if manifest.get("schema") != SCHEMA:
            raise StageError(f"{NAME}: manifest: the schema is not {SCHEMA}")
        if manifest.get("layers") != model.sizes:
            raise StageError(f"{NAME}: the manifest describes other layers than the weights have")
        if self.document("certificate").get("quant_hash") != weights.sha256(self.weights).hex():
            raise StageError(f"{NAME}: the certificate is for other weights")
        return model
