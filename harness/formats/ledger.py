"""`ledger.jsonl`: the monitor's events, one a line, as a hash chain."""

from collections.abc import Iterator

from harness import jcs
from harness.errors import HarnessError, StageError
from harness.hashing import digest, sized

NAME = "ledger.jsonl"
SCHEMA = "harness.ledger/v1"


class Ledger:
    def __init__(self, bundle_root: bytes, policy_digest: bytes) -> None:
        self.head = digest("CM:LEDGER:GENESIS:v1", bundle_root, policy_digest)
        self._lines: list[bytes] = []

    def append(self, event: str, **details: object) -> None:
        entry = jcs.dumps({"event": event, **details})
        self.head = digest("CM:LEDGER:v1", self.head, sized(entry))
        self._lines.append(b'{"digest":"%b","entry":%b}\n' % (self.head.hex().encode(), entry))

    def to_bytes(self) -> bytes:
        return b"".join(self._lines)


def entries(data: bytes) -> Iterator[dict[str, object]]:
    """Yield what each line says. This does not check the chain."""
    for number, line in enumerate(data.removesuffix(b"\n").split(b"\n"), 1):
        try:
            record = jcs.loads(line)
        except HarnessError:
            record = None
        if not (isinstance(record, dict) and isinstance(record.get("entry"), dict)):
            raise StageError(f"{NAME}: line {number}: not an entry")
        yield record["entry"]


def stated_head(data: bytes) -> str:
    """Return the digest on the last line."""
    return data.rpartition(b'{"digest":"')[2][:64].decode(errors="replace")
