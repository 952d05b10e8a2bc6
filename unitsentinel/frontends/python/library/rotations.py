"""Rules for scipy's `Rotation`, which is followed as a `Partial` of a made-up function."""

import math

from unitsentinel.frontends.python.domain.values import Partial, Value, integer
from unitsentinel.frontends.python.library.call import Call, by_name
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.ir.values import Number, Op
from unitsentinel.units.unit import Unit

ROTATION = "<rotation>"
_MAKING_ANGLES = ("atan2", "function", "rescale")


def _rotation() -> Value:
    return Partial(External(ROTATION), (), {})


def _angle_unit(call: Call) -> Unit | None:
    """Take `degrees`, and return the unit that it chooses, if that is known."""
    flag = integer(call.take("degrees") or Number(0.0))
    return None if flag is None else call.draft.registry.unit("deg" if flag else "rad")


def _is_made_as_angle(op: Op) -> bool:
    """Counts fit degrees, but not once π or a function like `arctan2` makes them radians."""
    pending, seen = [op], {op}
    for part in pending:
        if part.operation in _MAKING_ANGLES or (part.unit and part.unit.text != "1"):
            return True
        if part.factor and part.factor.size == math.pi:
            return True
        pending += [it for it in part.operands if it not in seen]
        seen.update(part.operands)
    return False


def _from_angles(call: Call) -> Value:
    if call.bare == "from_euler":
        call.take("seq")
    name = "angles" if call.bare == "from_euler" else "rotvec"
    angles, unit = call.first(name), _angle_unit(call)
    if unit is None:
        return call.unknown()
    if isinstance(angle := call.flat(angles), Op) and (
        unit.text == "rad" or _is_made_as_angle(angle)
    ):
        call.draft.declared(
            angle, unit, f"{call.bare}({name})", call.at(angles).part(0) or call.site
        )
    else:
        call.require_unit(angles, unit, name)
    return _rotation()


def _from_numbers(call: Call) -> Value:
    """A quaternion is normalised, so it may have any one unit. A matrix must be plain."""
    if call.bare == "from_quat":
        call.apply("abs", [call.flat(call.first("quat"))])
    elif call.bare == "from_matrix":
        call.apply("function", [call.flat(call.first("matrix"))], call.bare)
    call.skip()
    call.skip_keywords("num rng random_state scalar_first")
    return _rotation()


def _applied(call: Call) -> Value:
    """Each component of the result is a weighted sum of all, so they must have one unit."""
    call.first()
    vectors = reduced(call, "mean", call.first("vectors"), Number(-1.0))
    call.take("inverse")
    call.require_true_zero(vectors)
    return call.array(vectors)


def _as_angles(call: Call) -> Value:
    call.first()
    if call.bare == "as_euler":
        call.take("seq")
    if (unit := _angle_unit(call)) is None:
        return call.unknown()
    return call.array(call.draft.constant(call.site.text(), unit, call.site))


def _as_numbers(call: Call) -> Value:
    call.first()
    call.skip()
    call.skip_keywords("canonical scalar_first")
    return call.array(call.plain())


def _of_class(methods: str) -> str:
    return " ".join(f"scipy.spatial.transform.Rotation.{it}" for it in methods.split())


ROWS = [
    (_from_angles, _of_class("from_euler from_rotvec")),
    (_from_numbers, _of_class("from_quat from_matrix identity random")),
]
METHODS = by_name(
    [
        (_applied, ".apply"),
        (_as_angles, ".as_euler .as_rotvec .magnitude"),
        (_as_numbers, ".as_matrix .as_quat"),
        (Call.first, ".inv"),
    ]
)
