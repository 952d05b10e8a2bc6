"""What a live object says of itself. None of the user's code is run, and nothing is imported.

So an object is only asked for an attribute once its class is known to be a library's own, and
`isinstance` is avoided, as it may ask the object for its `__class__`.
"""

import sys
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, cast

from unitsentinel.frontends.python.modules.standins import Carried

_HOMES = ("typing", "math", "numpy", "numpy.typing", "torch", "jax.numpy", "pandas", "statistics")
_NOT_DATA = ("matplotlib", "pathlib", "io", "_io", "typing", "datetime", "unitsentinel")
_MOST_COLUMNS = 1000
_ANNOTATED = type(typing.Annotated[float, ""])


class _Labelled(Protocol):
    """The attributes that are read, of the classes of pint, astropy, pandas and xarray."""

    units: object
    unit: object
    columns: list[object]
    attrs: Mapping[object, object]
    variables: Mapping[object, "_Labelled"]


def _name_of(kind: type) -> tuple[str, str]:
    module, name = (vars(type)[it].__get__(kind) for it in ("__module__", "__name__"))
    return module if type(module) is str else "", name


def is_number(held: object) -> bool:
    return type(held) is float or type(held) is int


def may_hold_numbers(held: object) -> bool:
    """Return whether it is data, and not a module, a function, a text or a part of a plot."""
    library = _name_of(type(held))[0].partition(".")[0]
    is_code = callable(held) or type(held) is types.ModuleType
    return not (is_code or held is None or type(held) is str or library in _NOT_DATA)


def carried_by(held: object) -> Carried | None:
    """Return the units on a quantity, on an xarray object, or in a table's headings."""
    module, name = _name_of(type(held))
    library, known = module.partition(".")[0], cast("_Labelled", held)
    match library, name:
        case "pint", "Quantity":
            return Carried(library, known.units)
        case "astropy", "Quantity" | "Angle" | "Latitude" | "Longitude" | "Distance":
            return Carried(library, known.unit)
        case "xarray", "DataArray":
            unit = _units_attribute(known)
            return None if unit is None else Carried(library, unit)
        case "xarray", "Dataset" if len(known.variables) <= _MOST_COLUMNS:
            units = {
                key: _units_attribute(it) for key, it in known.variables.items() if type(key) is str
            }
            return Carried(library, columns={key: it for key, it in units.items() if it})
        case "pandas", "DataFrame":
            keys = (it for it in known.columns[:_MOST_COLUMNS] if type(it) is str)
            return Carried(library, columns=dict.fromkeys(it for it in keys if it[-1:] in "])"))
    return None


def _units_attribute(array: _Labelled) -> str | None:
    unit = array.attrs.get("units")
    return unit if type(unit) is str else None


def statement_for(name: str, held: object) -> str | None:
    """Return code that binds a name to this module, function, class or alias, if there is any."""
    if type(held) is types.ModuleType:
        module = vars(held).get("__name__")
        return f"import {module} as {name}" if _is_dotted(module) else None
    if type(held) is _ANNOTATED:
        base, *notes = typing.get_args(held)
        imported = statement_for(f"__{name}__", base)
        if not (imported and all(map(_is_plain, notes))):
            return None
        alias = f"__Annotated__[__{name}__, {', '.join(map(repr, notes))}]"
        return f"from typing import Annotated as __Annotated__; {imported}; {name} = {alias}"
    module, own = _home_of(name, held)
    is_usable = _is_dotted(module) and module != "__main__" and own.isidentifier()
    return f"from {module} import {own} as {name}" if is_usable else None


def _home_of(name: str, held: object) -> tuple[str, str]:
    for home in _HOMES if callable(held) else ():
        if vars(sys.modules.get(home) or types).get(name) is held:
            return home, name
    if issubclass(type(held), type):
        return _name_of(cast("type", held))
    if type(held) is not types.FunctionType:
        return "", ""
    path = Path(held.__code__.co_filename).absolute()
    if held.__module__ == "__main__" and path.is_relative_to(Path.cwd()) and path.is_file():
        # `%run` leaves the functions of a script.
        return ".".join(path.relative_to(Path.cwd()).with_suffix("").parts), held.__qualname__
    return held.__module__, held.__qualname__


def _is_dotted(name: object) -> bool:
    return type(name) is str and all(it.isidentifier() for it in name.split("."))


def _is_plain(note: object) -> bool:
    if type(note) is dict:
        return all(type(it) is str for it in (*note, *note.values()))
    return all(type(it) is str for it in note) if type(note) is list else type(note) is str
