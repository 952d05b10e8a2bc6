"""The 368-byte golden file."""

import struct

from harness.errors import HarnessError
from harness.formats.record import STAGES, Record, recorded
from harness.hashing import digest

MAGIC = b"CHGR"
SIZE = 368

_VERSION = 1
_BODY = struct.Struct("<4sI32sQ32s32s" + "32s" * len(STAGES))


def encode(record: Record) -> bytes:
    if None in record.commitments.values():
        raise HarnessError("a run in which a stage failed cannot be a golden")
    digests = (record.config_hash, record.harness_hash, *record.commitments.values())
    head = (MAGIC, _VERSION, record.platform.encode()[:31], record.timestamp or 0)
    body = _BODY.pack(*head, *(bytes.fromhex(it or "") for it in digests))
    return body + digest("", body)


def decode(data: bytes, name: str) -> Record:
    if len(data) != SIZE:
        raise HarnessError(f"a golden file has {SIZE} bytes, and this one has {len(data):,}")
    body, file_hash = data[: _BODY.size], data[_BODY.size :]
    _, version, platform, timestamp, config, harness, *commitments = _BODY.unpack(body)
    if version != _VERSION:
        raise HarnessError(f"byte 4: golden version {version}, where {_VERSION} was expected")
    if file_hash not in (digest("", body), digest("CH:GOLDEN:v1", body[8:])):
        raise HarnessError("the golden file is damaged: it does not have the hash it ends with")
    return Record(
        name=name,
        platform=platform.partition(b"\0")[0].decode(errors="replace"),
        timestamp=timestamp,
        config_hash=recorded(config),
        harness_hash=recorded(harness),
        commitments=dict(zip(STAGES, map(recorded, commitments), strict=True)),
    )
