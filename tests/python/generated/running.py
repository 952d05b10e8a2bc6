"""Runs a generated program on values that carry their true units, and reports what goes wrong."""

import ast
import contextlib
import inspect
import itertools
import operator
import typing

import attrs
import numpy as np

# The kilometre is a base unit of its own here, so exponents alone tell all units apart.
EXPONENTS = {"m": (1, 0, 0), "km": (0, 1, 0), "s": (0, 0, 1), "m/s": (1, 0, -1)}
PURE = (0, 0, 0)
COUNTS = (0, 1, 2, 3)
# The programs raise these on purpose, and a slip may let one escape.
DELIBERATE = (ValueError, IndexError, ZeroDivisionError, AssertionError)


class UnitFault(BaseException):
    """Units were mixed. The programs' own `except Exception` does not catch this."""


def agreeing(operation, *, gives_quantity):
    """Return a method whose operands must have one unit. A plain number fits any unit."""

    def method(self, other):
        if isinstance(other, np.ndarray):
            return NotImplemented
        if isinstance(other, Quantity) and other.unit != self.unit:
            raise UnitFault(f"{self} meets {other}")
        number = operation(self.number, getattr(other, "number", other))
        return Quantity(number, self.unit) if gives_quantity else number

    return method


@attrs.frozen(eq=False, repr=False)
class Quantity:
    """A number with its true unit. Arrays of these are numpy arrays of objects."""

    number: float
    unit: tuple[int, int, int]

    __add__ = __radd__ = agreeing(operator.add, gives_quantity=True)
    __lt__ = agreeing(operator.lt, gives_quantity=False)
    __le__ = agreeing(operator.le, gives_quantity=False)
    __gt__ = agreeing(operator.gt, gives_quantity=False)
    __ge__ = agreeing(operator.ge, gives_quantity=False)

    def __mul__(self, other):
        if isinstance(other, np.ndarray):
            return NotImplemented
        unit = tuple(map(operator.add, self.unit, getattr(other, "unit", PURE)))
        return Quantity(self.number * getattr(other, "number", other), unit)

    __rmul__ = __mul__

    def __truediv__(self, other):
        return self * (1 / other)

    def __rtruediv__(self, other):
        return Quantity(1 / self.number, tuple(-it for it in self.unit)) * other

    def __pos__(self):
        return self

    def __abs__(self):
        return Quantity(abs(self.number), self.unit)

    def __repr__(self):
        powers = zip(("m", "km", "s"), self.unit, strict=True)
        return f"a value in {' '.join(f'{name}^{it}' for name, it in powers if it) or '1'}"


def declared_unit(annotation):
    if typing.get_origin(annotation) is list:
        return declared_unit(*typing.get_args(annotation))
    return EXPONENTS[annotation.__metadata__[0]] if hasattr(annotation, "__metadata__") else None


def declare(value, annotation):
    """Give a plain number, or an array of them, the unit that it is declared with."""
    if isinstance(value, np.ndarray):
        return np.array([declare(it, annotation) for it in value], dtype=object)
    return value if isinstance(value, Quantity) else Quantity(value, declared_unit(annotation))


def require(value, annotation, what):
    for it in np.ravel(value):
        if isinstance(it, Quantity) and it.unit != declared_unit(annotation):
            raise UnitFault(f"{what} is {it}")


def choices(annotation):
    """Return functions that each make a fresh argument for a parameter."""
    if annotation in (bool, int):
        return [lambda it=it: it for it in (COUNTS if annotation is int else (False, True))]
    if typing.get_origin(annotation) is list:
        return [lambda: [declare(it, annotation) for it in (1.5, 2.5)]]
    if declared_unit(annotation) is None:
        return [annotation, *annotation.__subclasses__()]
    is_array = annotation.__origin__ is np.ndarray
    return [lambda: declare(np.array([1.25, 2.5, 3.75]) if is_array else 1.75, annotation)]


def call(function, picks):
    """Call a function, and check its result and what it leaves in its arguments."""
    annotations = inspect.get_annotations(function)
    returns = annotations.pop("return")
    arguments = {name: choices(it)[picks.get(name, 0)]() for name, it in annotations.items()}
    described = {name: it for name, it in arguments.items() if not declared_unit(annotations[name])}
    try:
        result = function(**arguments)
        require(result, returns, "the result")
        for name, value in arguments.items():
            if value is not result:
                require(value, annotations[name], f"after the call, an item of `{name}`")
    except UnitFault as fault:
        raise UnitFault(f"{fault}, in `{function.__name__}` with {described}") from None


def load(code):
    scope = {"__name__": __name__, "declare": declare, "METRES_PER_KM": Quantity(1e3, (1, -1, 0))}
    exec(code, scope)
    return scope


def run(code):
    """Call `entry` with every choice of flags, counts and classes.

    Each choice gets a fresh module, where `entry` is called before and after the public functions.
    """
    parameters = inspect.get_annotations(load(code)["entry"])
    del parameters["return"]
    for picks in itertools.product(*(range(len(choices(it))) for it in parameters.values())):
        scope = load(code)
        public = [it for name, it in scope.items() if name.startswith("public")]
        for function in [scope["entry"], *public, scope["entry"]]:
            with contextlib.suppress(*DELIBERATE):
                call(function, dict(zip(parameters, picks, strict=True)))


def compiled(source, conversions):
    """Compile a program. `conversions` says of each 1000 in turn whether it is in m/km."""
    first, *rest = source.split(" 1000")
    for converts, text in zip(conversions, rest, strict=True):
        first += (" METRES_PER_KM" if converts else " 1000") + text
    tree = ast.parse(first)
    for node in tree.body:
        if isinstance(node, ast.AnnAssign):
            node.value = ast.Call(
                ast.Name("declare", ast.Load()), [node.value, node.annotation], []
            )
    return compile(ast.fix_missing_locations(tree), "<generated>", "exec")


def fault(source):
    """Return what goes wrong in some run of the program, or None if nothing does.

    A bare 1000 may be a conversion or a pure factor, so a program is at fault only if it goes
    wrong under every reading of them.
    """
    faults = []
    for conversions in itertools.product([True, False], repeat=source.count(" 1000")):
        try:
            run(compiled(source, conversions))
        except UnitFault as error:
            faults.append(str(error))
        else:
            return None
    return faults[0]
