"""The registry: every unit that has a name, under one version and one fingerprint."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Mapping

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.catalog import LATEST, VERSIONS, built_in_catalog
from unitsentinel.units.definitions import define_all
from unitsentinel.units.parsing import broken_limit
from unitsentinel.units.printing import si_text
from unitsentinel.units.reading import Reader, built_in_reader, new_lexicon
from unitsentinel.units.unit import Unit, spelled, unit_parts

_ID = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*")


@attrs.frozen(init=False, repr=False)
class Registry:
    """The built-in units, and any of your own: `Registry({"bale": "480 lb"})`.

    Registries are immutable, and equal when their fingerprints are. An earlier `version` of the
    built-in units reads a text as it was read when a certificate or a plan was issued.
    """

    version: str = attrs.field(eq=False)
    sha256: str
    """The fingerprint of the built-in data and of what each user's unit resolves to."""
    reader: Reader = attrs.field(eq=False)
    _definitions: dict[str, str] = attrs.field(eq=False)

    def __init__(self, units: Mapping[str, str] | None = None, version: str = LATEST) -> None:
        if version not in VERSIONS:
            known = " and ".join(map(repr, VERSIONS))
            raise UnitError(f"the registry has no version {quote(version)}, only {known}")
        if units is None or units == {}:
            reader, fingerprint = built_in_reader(version), _built_in_fingerprint(version)
        else:
            reader = Reader(new_lexicon(version))
            fingerprint = _fingerprint(define_all(units, reader.lexicon), version)
        self.__attrs_init__(version, fingerprint, reader, dict(units or {}))

    def at_version(self, version: str) -> Registry:
        """Return the user's own units on top of another version of the built-in ones."""
        return Registry(self._definitions, version)

    def as_recorded(self, sha256: str) -> Registry:
        """These units under the version that has a stored fingerprint; itself if none has."""
        for version in VERSIONS if sha256 != self.sha256 else ():
            # A definition may use a word that this version lacks.
            with contextlib.suppress(UnitError):
                if (earlier := self.at_version(version)).sha256 == sha256:
                    return earlier
        return self

    def unit(self, spec: object) -> Unit:
        """The unit that a text, a `Unit`, or a pint, astropy or SymPy unit stands for."""
        if isinstance(spec, str):
            return self.reader.unit(spec)
        if isinstance(spec, Unit):
            if cause := broken_limit(spec):
                raise UnitError(f"cannot use the unit {quote(spec.text)}: {cause}")
            reads_back = self.reader.means(spec.text, spec)
            return spec if reads_back else spelled(spec, si_text(spec))
        from unitsentinel.units.foreign import foreign_product

        return self.reader.written(foreign_product(spec, built_in_reader(self.version)))

    def by_id(self, unit_id: str) -> Unit | None:
        """The unit with exactly this id: its full name in lower case, with `-` between words."""
        if unit_id not in built_in_catalog(self.version).ids and not self._is_further_id(unit_id):
            return None
        try:
            return self.reader.unit(unit_id)
        except UnitError:
            return None

    def id_of(self, unit: Unit) -> str | None:
        """The id of an equal unit, among those that every reader of graph/v1 knows."""
        ids = _common_ids(self.version).get(unit, {})
        return ids.get(unit.text) or next(reversed(ids.values()), None)

    def _is_further_id(self, unit_id: str) -> bool:
        if not _ID.fullmatch(unit_id):
            return False
        name = unit_id.replace("-", "_")
        if name in self._definitions:
            return self.reader.means(unit_id, self.reader.unit(name))
        catalog = built_in_catalog(self.version)
        entry = catalog.by_name(name)
        return name in catalog.rows or (entry is not None and entry.name.lower() == name)

    def __reduce__(self) -> tuple[type[Registry], tuple[dict[str, str], str]]:
        return Registry, (self._definitions, self.version)

    def __repr__(self) -> str:
        if self.version != LATEST:
            return f"Registry({self._definitions}, version={self.version!r})"
        return f"Registry({self._definitions or ''})"


def _fingerprint(user_units: Mapping[str, Unit], version: str) -> str:
    resolved = {name: unit_parts(unit) for name, unit in user_units.items()}
    document = {"built_in": built_in_catalog(version).data, "user": resolved}
    return canonical.sha256(canonical.dumps(document))


@functools.cache
def _built_in_fingerprint(version: str) -> str:
    return _fingerprint({}, version)


@functools.cache
def _common_ids(version: str) -> dict[Unit, dict[str, str]]:
    """For each unit that has a common id, its ids by their symbols."""
    ids: dict[Unit, dict[str, str]] = {}
    for unit_id in built_in_catalog(version).ids:
        unit = built_in_reader(version).unit(unit_id)
        ids.setdefault(unit, {})[unit.text] = unit_id
    return ids
