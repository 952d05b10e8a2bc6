"""The constant arrays of the C, and the flash that they take."""

from collections.abc import Iterable, Sequence

from harness.export.literals import array, integer

_BITS = (8, 16, 32, 64)


class Tables:
    def __init__(self) -> None:
        self.size = 0
        """The bytes of all the tables so far."""
        self._texts: list[str] = []

    def add(self, kind: str, name: str, items: Iterable[str], item_size: int) -> None:
        items = list(items)
        self.size += len(items) * item_size
        self._texts.append(array(f"static const {kind} {name}[]", items))

    def add_integers(self, name: str, numbers: Sequence[int]) -> None:
        """Add a table of the narrowest signed type that holds the numbers."""
        most = max(max(numbers), ~min(numbers))
        bits = next(it for it in _BITS if most.bit_length() < it)
        self.add(f"int{bits}_t", name, map(integer, numbers), bits // 8)

    def add_shared(self, kind: str, name: str, items: Sequence[str], item_size: int) -> str:
        """Add each distinct item once. Return the C for the index of the item at position `at`."""
        places = {item: at for at, item in enumerate(dict.fromkeys(items))}
        if len(places) == 1:
            self.add(kind, name, places, item_size)
            return "0"
        if (len(items) - len(places)) * item_size <= 2 * len(items):
            self.add(kind, name, items, item_size)
            return "at"
        self.add(kind, name, places, item_size)
        self.add_integers(f"{name}_index", [places[it] for it in items])
        return f"{name}_index[at]"

    def take(self) -> str:
        """Return the C of the tables that were added since the last call."""
        texts, self._texts = self._texts, []
        return "\n\n".join(texts)
