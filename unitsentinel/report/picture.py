"""A scene as SVG. It is drawn in `currentColor`, and has no ids to clash with another picture's."""

from unitsentinel.report.layout import Placement, lay_out
from unitsentinel.report.scene import Box, Role, Scene
from unitsentinel.report.text import as_html, clipped, visible, width

_CELL = 7.3
"""The width of a character of a 12px fixed-width font."""
_LINE = 16
_HEIGHT = 44
_PITCH = 78
_PADDING = 10
_MARGIN = 20
_ARROW = 6
_STUB = 15
_LONGEST = 30
_SMALLEST = 0.75
"""How far a wide picture shrinks before it scrolls."""

_THIN = 'stroke-opacity=".55"'
_OUTLINES = {
    Role.PLAIN: f'{_THIN} fill-opacity=".04"',
    Role.CORE: 'stroke-width="2" fill-opacity=".07"',
    Role.FAULT: 'stroke-width="3.5" fill-opacity=".16"',
    Role.SUGGESTED: 'stroke-width="2.5" stroke-dasharray="7 3" fill-opacity=".12"',
    Role.OPAQUE: 'stroke-width="2.5" stroke-dasharray="2 3" fill-opacity=".12"',
}
_UNITLESS = {Role.FAULT: "conflict", Role.SUGGESTED: "needs a unit", Role.OPAQUE: "no rule"}


def picture(scene: Scene, description: str) -> str:
    widths = {value: _box_width(box) for value, box in scene.boxes.items()}
    layout = lay_out(widths, scene.edges)
    across = layout.width + 2 * _MARGIN
    down = _top(max(layout.layers.values())) + _HEIGHT + _MARGIN
    routes = {edge: _edge(scene, layout, widths, edge) for edge in scene.edges}
    plain = "".join(it for edge, it in routes.items() if edge not in scene.core_edges)
    core = "".join(it for edge, it in routes.items() if edge in scene.core_edges)
    parts = [
        f'<g opacity=".55" stroke-width="1.2">{plain}</g>',
        f'<g class="us-core-edge" stroke-width="2">{core}</g>',
    ]
    parts += (
        _box(box, layout.centres[value], _top(layout.layers[value]), widths[value])
        for value, box in scene.boxes.items()
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{as_html(description)}" '
        f'width="{across:.0f}" height="{down}" '
        f'viewBox="{-_MARGIN} 0 {across:.0f} {down}" '
        f'style="min-width:{across * _SMALLEST:.0f}px" fill="currentColor" '
        f'font-family="monospace" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
    )


def _top(layer: int) -> int:
    return _MARGIN + layer * _PITCH


def _lines(box: Box) -> list[str]:
    """Return what the value is, its unit, and a remark. A long formula is named or cut."""
    is_named = box.operation and len(box.formula) > _LONGEST
    formula = f"{box.operation}(…)" if is_named else clipped(box.formula, _LONGEST)
    name, unit, declared = (clipped(it, _LONGEST) for it in (box.name, box.unit, box.declared))
    remark = " declared" if declared and name else ""
    if declared and box.declared != box.unit:
        remark = f", declared {declared}"
    unit = unit or _UNITLESS.get(box.role, "")
    if box.role is Role.FAULT:
        unit = f"✗ {unit}"
    return [visible(it) for it in (_title(name, formula), unit, remark)]


def _title(name: str, formula: str) -> str:
    return " = ".join(filter(None, (name, formula)))


def _box_width(box: Box) -> float:
    title, unit, remark = map(width, _lines(box))
    return max(title, unit + remark, 4) * _CELL + 2 * _PADDING


def _box(box: Box, centre: float, top: int, across: float) -> str:
    title, unit, remark = map(as_html, _lines(box))
    whole = ": ".join(filter(None, (_title(box.name, box.formula), box.unit)))
    baseline = top + (_HEIGHT - _LINE * bool(unit)) // 2 + 4
    stubs = [(top, -_STUB)] * box.more_above + [(top + _HEIGHT, _STUB)] * box.more_below
    return (
        f'<g class="us-{box.role}"><title>{as_html(whole)}</title>'
        f'<rect x="{centre - across / 2:.1f}" y="{top}" width="{across:.1f}" height="{_HEIGHT}" '
        f'rx="6" stroke="currentColor" {_OUTLINES[box.role]}/>'
        f'<text x="{centre:.1f}" y="{baseline}">{title}</text>'
        f'<text x="{centre:.1f}" y="{baseline + _LINE}"><tspan font-weight="bold">{unit}</tspan>'
        f'<tspan fill-opacity=".75">{remark}</tspan></text>'
        + "".join(
            f'<path d="M{centre - across / 2 + _PADDING:.1f} {start}v{length}" '
            'stroke="currentColor" stroke-width="2" stroke-dasharray="2 3"/>'
            for start, length in stubs
        )
        + "</g>"
    )


def _edge(scene: Scene, layout: Placement, widths: dict[str, float], edge: tuple[str, str]) -> str:
    source, target = edge
    y = _top(layout.layers[source]) + _HEIGHT
    x = layout.centres[source]
    path = f"M{x:.1f} {y}"
    for waypoint in layout.waypoints[edge]:
        path += _curve(x, y, waypoint, y + _PITCH - _HEIGHT) + f"v{_HEIGHT}"
        x, y = waypoint, y + _PITCH
    end = _port(scene, layout, widths[target], edge)
    path += _curve(x, y, end, _top(layout.layers[target]) - _ARROW - 1)
    head = f"M{end:.1f} {_top(layout.layers[target]) - 1}l-4 -{_ARROW}h8z"
    return f'<path d="{path}" fill="none" stroke="currentColor"/><path d="{head}"/>'


def _port(scene: Scene, layout: Placement, across: float, edge: tuple[str, str]) -> float:
    """Edges meet a box side by side, in the order in which they come."""
    arriving = [it for it in scene.edges if it[1] == edge[1]]
    arriving.sort(key=lambda it: [layout.centres[it[0]], *layout.waypoints[it]][-1])
    share = (arriving.index(edge) + 1) / (len(arriving) + 1)
    return layout.centres[edge[1]] + (share - 0.5) * (across - 2 * _PADDING)


def _curve(x: float, y: int, to_x: float, to_y: int) -> str:
    middle = (y + to_y) // 2
    return f"C{x:.1f} {middle} {to_x:.1f} {middle} {to_x:.1f} {to_y}"
