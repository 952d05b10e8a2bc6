"""What a run committed to, wherever that was read from."""

from pathlib import Path

import attrs

STAGES = ("data", "training", "quant", "deploy", "inference", "monitor", "verify")


@attrs.frozen(kw_only=True)
class Record:
    """Digests are lower-case hex. None stands for what was not recorded, or a stage that failed."""

    name: str
    platform: str
    timestamp: int | None
    config_hash: str | None
    harness_hash: str | None
    commitments: dict[str, str | None]
    artifacts: Path | None = None


def recorded(digest: bytes) -> str | None:
    return digest.hex() if any(digest) else None
