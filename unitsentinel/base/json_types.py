"""The types of JSON data, for records that either package writes.

A document that was just read is an `object`. `expect` and `fields` in `canonical.py` narrow it.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"
JsonObject: TypeAlias = dict[str, Json]
