"""A user's own units: their names checked, and their definitions resolved in any order."""

from collections.abc import Mapping

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.lexicon import Lexicon, PendingUnitError
from unitsentinel.units.parsing import KEYWORDS, parse
from unitsentinel.units.reading import built_in_reader
from unitsentinel.units.scanning import Scanner
from unitsentinel.units.unit import Unit
from unitsentinel.units.words import LONGEST_NAME, WORD


def define_all(definitions: Mapping[str, str], lexicon: Lexicon) -> dict[str, Unit]:
    """Add a user's units to a lexicon, and return them by name."""
    if not isinstance(definitions, Mapping):
        raise UnitError(f"units must map names to definitions, not be {quote(definitions)}")
    plain = built_in_reader(lexicon.catalog.version).lexicon
    for name, definition in definitions.items():
        _check_row(name, definition, plain)
    built_in = {name: _built_in(name, plain) for name in definitions}
    for name in definitions:
        if built_in[name] is None:
            # Matched over spaces, `mg_dL` would capture a product and `bale_per_day` a quotient.
            captures = "_per_" in name or _built_in(name.replace("_", " "), plain)
            lexicon.declare(name, loosely=not captures)
    units: dict[str, Unit] = {}
    for name in definitions:
        _resolve(name, definitions, lexicon, units)
        if built_in[name] not in (None, units[name]):
            raise _refusal(name, "it is built in, with another meaning")
    return units


def _refusal(name: object, cause: object) -> UnitError:
    return UnitError(f"cannot define the unit {quote(name)}: {cause}")


def _check_row(name: object, definition: object, plain: Lexicon) -> None:
    if not isinstance(name, str) or len(name) > LONGEST_NAME or not WORD.fullmatch(name):
        raise _refusal(
            name,
            f"a name is up to {LONGEST_NAME} letters, digits and `_`, and starts with a letter",
        )
    if (usual := Scanner(name).text) != name:
        raise _refusal(name, f"write it with the characters of {usual!a}")
    words = name.lower().split("_")
    if not all(words):
        raise _refusal(name, "each `_` must join two words")
    if words[-1] in KEYWORDS:
        raise _refusal(name, f"{quote(words[-1])} is a word of the grammar")
    first_is_keyword = words[0] in KEYWORDS or name.startswith("Δ")
    if first_is_keyword and _built_in(name, plain) is None:
        raise _refusal(name, "it starts with a word of the grammar")
    if not isinstance(definition, str):
        raise _refusal(name, f"its definition must be text, not {quote(definition)}")


def _built_in(name: str, lexicon: Lexicon) -> Unit | None:
    try:
        return parse(name, lexicon, as_typed_only=not lexicon.catalog.by_name(name)).unit()
    except UnitError:
        return None


def _resolve(
    first: str, definitions: Mapping[str, str], lexicon: Lexicon, units: dict[str, Unit]
) -> None:
    """Resolve a unit after those it needs. A loop, since chains may be long."""
    waiting = {} if first in units else {first: None}
    while waiting:
        name = next(reversed(waiting))
        try:
            units[name] = parse(definitions[name], lexicon).unit()
        except PendingUnitError as pending:
            [needed] = pending.args
            if needed in waiting:
                through = "" if needed == name else f", through {quote(name)}"
                raise _refusal(needed, f"it is defined by itself{through}") from None
            waiting[needed] = None
        except UnitError as error:
            raise _refusal(name, error) from None
        else:
            if lexicon.is_users(name):
                lexicon.define(name, units[name])
            del waiting[name]
