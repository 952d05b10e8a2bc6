"""One version of the registry's data, indexed by symbol and by name. Nothing here is evaluated."""

import functools
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict, cast

VERSIONS = ("1", "2")
LATEST = VERSIONS[-1]

_JOINERS = re.compile(r"\. ?|[ _-]+")
_RESPELLINGS = (("metre", "meter"), ("litre", "liter"), ("gramme", "gram"), ("deka", "deca"))
_PLURAL_ENDINGS = (
    ("feet", "foot"),
    ("inches", "inch"),
    ("masses", "mas"),
    ("radii", "radiu"),
    ("ies", "y"),
    ("s", ""),
)
_SHORTEST_PLURAL = 4
# All that an informal symbol takes: `msec` and `klux` are units, but `ramp` and `flux` are not.
_USUAL_PREFIXES = "p n µ m k M G"


# Functional syntax, as `is` is a keyword. The comments in the registry's files explain each key.
_Row = TypedDict(
    "_Row",
    {"base": str, "is": str, "expand": bool, "symbols": str, "names": str, "prefixes": str},
    total=False,
)


class _RemarkTable(TypedDict):
    elements: str
    divisors: str
    english: str
    leading: str
    labels: dict[str, str]
    bracketed: dict[str, str]


class _Data(TypedDict):
    """A registry's file, merged with the one that it extends."""

    version: str
    ids: str
    everyday: str
    fused: str
    prefixes: dict[str, dict[str, str]]
    units: dict[str, _Row]
    phrases: dict[str, str]
    refused: dict[str, str]
    refused_alone: dict[str, str]
    refused_names: NotRequired[dict[str, str]]
    marks: NotRequired[dict[str, str]]
    remarks: NotRequired[_RemarkTable]


class Entry(NamedTuple):
    """A row of the data, by its key, and the name of a prefix or `""`."""

    row: str
    prefix: str = ""

    @property
    def name(self) -> str:
        """The full name, such as `kilowatt`."""
        return self.prefix + self.row


class RemarkWords(NamedTuple):
    """The table `remarks`, whose comments say what each list is for."""

    elements: frozenset[str]
    divisors: list[str]
    english: list[str]
    leading: list[str]
    labels: dict[str, list[str]]
    bracketed: dict[str, str]


@functools.lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What the spellings of a name share, whatever their case, number, country and joiners."""
    name = name.lower()
    for other, ours in _RESPELLINGS:
        name = name.replace(other, ours)
    return "_".join(map(_stem, _JOINERS.split(name)))


def _stem(word: str) -> str:
    if len(word) >= _SHORTEST_PLURAL and word.endswith(("s", "t", "i")):
        for plural, singular in _PLURAL_ENDINGS:
            if word.endswith(plural):
                return word.removesuffix(plural) + singular
    return word


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: key for key, words in table.items() for word in words.split()}


class Catalog:
    """Finds the rows that a word may stand for."""

    def __init__(self, data: _Data) -> None:
        self.data = data
        self.version = data["version"]
        self.rows = data["units"]
        self.prefixes = data["prefixes"]
        self.ids = data["ids"].split()
        self.everyday = frozenset(data["everyday"].split())
        self.fused = frozenset(data["fused"].split())
        self.refused = _by_word(data["refused"])
        self.refused_alone = _by_word(data["refused_alone"])
        self.refused_names = {
            name_key(word): why for word, why in _by_word(data.get("refused_names", {})).items()
        }
        self.marks = _by_word(data.get("marks", {}))
        self.remarks = None
        if remarks := data.get("remarks"):
            self.remarks = RemarkWords(
                frozenset(remarks["elements"].split()),
                remarks["divisors"].split(),
                remarks["english"].split(),
                remarks["leading"].split(),
                {row: words.split() for row, words in remarks["labels"].items()},
                remarks["bracketed"],
            )
        self.phrases = {name_key(word): text for word, text in _by_word(data["phrases"]).items()}
        self.symbols = _by_word({key: row.get("symbols", "") for key, row in self.rows.items()})
        # A key with `per` is left to the grammar: `kg per meter per second` holds no speed.
        self.names = {key: key for key in self.rows if "_per_" not in key}
        self.names |= _by_word({key: row.get("names", "") for key, row in self.rows.items()})
        self._name_keys = {name_key(name): row for name, row in self.names.items()}
        self._prefix_symbols = _by_word({k: row["symbols"] for k, row in self.prefixes.items()})

    def by_symbol(self, word: str) -> Entry | None:
        """The row with exactly this symbol, or else with this symbol after a prefix."""
        if word in self.symbols:
            return Entry(self.symbols[word])
        for cut in (1, 2):
            prefix, row = self._prefix_symbols.get(word[:cut]), self.symbols.get(word[cut:])
            if prefix and row and self._takes(row, prefix, word[cut:]):
                return Entry(row, prefix)
        return None

    def by_name(self, word: str) -> Entry | None:
        """The row with this name, or else with this name after a prefix."""
        key = name_key(word)
        if key in self._name_keys:
            return Entry(self._name_keys[key])
        for prefix in self.prefixes:
            if key.startswith(prefix):
                row = self._name_keys.get(key.removeprefix(prefix).removeprefix("_"))
                if row and "prefixes" in self.rows[row]:
                    return Entry(row, prefix)
        return None

    def recased(self, word: str) -> Iterator[tuple[str, Entry]]:
        """Every symbol that differs from the word in case at most."""
        word = word.lower()
        for cut in (0, 1, 2):
            for tail in self._lowered_symbols.get(word[cut:], ()):
                for head in (it for it in ("", *self._prefix_symbols) if it.lower() == word[:cut]):
                    if entry := self.by_symbol(head + tail):
                        yield head + tail, entry

    def other_prefix(self, word: str) -> Entry | None:
        """What a word in mixed case spells, if its twin is a rare unit: `Mbarn` beside `mbarn`."""
        prefix, twin = self._prefix_symbols.get(word[:1]), word[:1].swapcase() + word[1:]
        if not prefix or word.islower() or word.isupper() or twin in self.everyday:
            return None
        entry = self.by_symbol(twin)
        return Entry(entry.row, prefix) if entry and entry.prefix else None

    def refusal_in_any_case(self, word: str) -> str | None:
        """Why a word is refused, if it is a refused word in another case or in the plural."""
        return self._refused_keys.get(name_key(word))

    def spellings(self, entry: Entry) -> tuple[str, str]:
        """The symbol and the name that an entry is printed as."""
        name = entry.name
        symbols = self.rows[entry.row].get("symbols", "").split()
        if not symbols or (entry.prefix and not self._takes(entry.row, entry.prefix, symbols[0])):
            return name, name
        head = self._prefix_symbol(entry.prefix) if entry.prefix else ""
        return head + symbols[0], name

    def _prefix_symbol(self, prefix: str) -> str:
        return self.prefixes[prefix]["symbols"].split()[0]

    def _takes(self, row: str, prefix: str, symbol: str) -> bool:
        allowed = self.rows[row].get("prefixes", "")
        if allowed == "SI":
            if symbol == self.rows[row]["symbols"].split()[0]:
                return self.prefixes[prefix]["is"].startswith("1e")
            allowed = _USUAL_PREFIXES
        return self._prefix_symbol(prefix) in allowed.split()

    @functools.cached_property
    def _lowered_symbols(self) -> dict[str, list[str]]:
        lowered: dict[str, list[str]] = {}
        for symbol in self.symbols:
            lowered.setdefault(symbol.lower(), []).append(symbol)
        return lowered

    @functools.cached_property
    def _refused_keys(self) -> dict[str, str]:
        return {
            name_key(word): why
            for word, why in self.refused.items()
            if not word.istitle() or len(word) == 1
        }


@functools.cache
def built_in_catalog(version: str) -> Catalog:
    """The catalog of one of the `VERSIONS` that ship with the package."""
    path = Path(__file__).with_name(f"registry-{version}.toml")
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    earlier: Mapping[str, object] = (
        built_in_catalog(data["extends"]).data if "extends" in data else {}
    )
    for key, entry in earlier.items():
        data[key] = entry | data.get(key, {}) if isinstance(entry, dict) else data.get(key, entry)
    return Catalog(cast("_Data", data))
