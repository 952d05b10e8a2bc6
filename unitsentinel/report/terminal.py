"""Plain text for a terminal or a notebook."""

from collections.abc import Iterable, Mapping

from unitsentinel.result import Result

_MOST_ROWS = 40
_WIDEST_COLUMN = 48


def render_result(result: Result) -> str:
    lines = [f"{result.status}: {result.message}"]
    if result.reason:
        lines[0] += f" [{result.reason}]"
    units = result.units
    if len(units) > _MOST_ROWS:
        public = (*result.graph.outputs, *result.graph.inputs)
        units = {value_id: units[value_id] for value_id in public}
    lines += _table(units, len(result.units))
    lines += _table(result.explanation, len(result.explanation))
    if result.core_minimal is False:
        lines.append("  note: the budget ran out before this core was shown to be minimal")
    if result.hint:
        lines.append(f"  help: {result.hint}")
    for heading, notes in (("assumed", result.assumptions), ("warning", result.warnings)):
        lines += (f"  {heading}: {note}" for note in notes)
    return as_text(lines)


def as_text(lines: Iterable[str]) -> str:
    """Join lines, escaping whatever in them a terminal would obey instead of show."""
    return "\n".join(line if line.isprintable() else "".join(map(_escaped, line)) for line in lines)


def _escaped(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]


def _table(rows: Mapping[str, object], total: int) -> list[str]:
    """Two columns. Of many rows, the first and the last: a core ends at its fault."""
    names = list(rows)
    half = _MOST_ROWS // 2
    if len(names) > _MOST_ROWS:
        names = names[:half] + names[-half:]
    width = min(max(map(len, names), default=0), _WIDEST_COLUMN)
    lines = [f"  {name:<{width}}  {rows[name]}" for name in names]
    if total > len(names):
        gap = half if len(rows) > _MOST_ROWS else len(lines)
        lines.insert(gap, f"  … and {total - len(names):,} more, which the JSON form lists")
    return lines
