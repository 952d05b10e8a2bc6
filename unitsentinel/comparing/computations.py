"""How the whole computations of two Python functions differ, output by output."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from unitsentinel.base.budgets import Budget
from unitsentinel.base.spans import Place
from unitsentinel.comparing.differences import Parting, Partings, quoted
from unitsentinel.comparing.domain import Domain
from unitsentinel.comparing.normal_forms import ARITHMETIC, NormalForms
from unitsentinel.comparing.overlooked import dropped_labels, signed_zeros
from unitsentinel.comparing.paths import Renaming, label
from unitsentinel.comparing.plan import SIDES, Plan
from unitsentinel.comparing.record import Difference
from unitsentinel.frontends.python.computation.logic import NO_NAN
from unitsentinel.frontends.python.computation.reader import RESULT
from unitsentinel.ir.expressions import Computation, Expr, Form, Key, Path, Sort, behind
from unitsentinel.proof.result import Result
from unitsentinel.units.scale import PI

_ORDERS = ("less", "less_equal")
_MAY_DIFFER = "training at {} and serving at {} may differ: {}"
_NO_OTHERS = "{} has no more entries than `{}` has on the other side"
_ONE_INDEX = "the tables and columns that are given have one index"
_IN_ORDER = "the columns that `{}` passes on are in the same order on both sides"


def _factors(result: Result) -> set[Fraction]:
    """Return the exact factors of the conversions that were verified."""
    factors = set()
    for node in (it for it in result.graph.nodes if it.operation == "rescale"):
        scale = result.units[node.inputs[0]].scale / result.units[node.output].scale
        whole, rest = scale.split()
        turns = dict(rest).get(PI, 0) if len(rest) == 1 else 0
        if not rest or (turns and Fraction(turns).denominator == 1):
            factors.add(whole * Fraction(repr(math.pi)) ** int(turns))
    return factors


def ends_of(computation: Computation) -> list[Expr]:
    return [
        *computation.outputs.values(),
        *computation.others.values(),
        *computation.defaults.values(),
    ]


class Computations:
    """Of training and serving, which have both verified."""

    def __init__(
        self, sides: Sequence[Computation], results: Sequence[Result], plan: Plan, budget: Budget
    ) -> None:
        self._sides, self._budget = sides, budget
        self._inputs, self._outputs = Renaming(plan, "input"), Renaming(plan, "output")
        self._renamings: list[Callable[[Path], Path]] = [tuple, self._inputs]
        self._all = [behind(ends_of(it)) for it in sides]
        self._read = [{it.detail for it in side if it.operation == "input"} for side in self._all]
        self._domain = self._shared_domain()
        self._forms = [
            NormalForms(self._domain, rename, _factors(result))
            for rename, result in zip(self._renamings, results, strict=True)
        ]
        for forms, side in zip(self._forms, sides, strict=True):
            forms.add(ends_of(side))
        self._partings = Partings(self._forms, budget)
        self._found: dict[str, Difference] = {}
        self._lone = set[Path](), set[Path]()
        self._notes: dict[str, None] = {}
        self.warnings: list[str] = []
        self._compare_outputs()
        self._compare_orders()
        self._compare_defaults()
        self._compare_zeros()
        self._compare_labels()

    @property
    def differences(self) -> list[Difference]:
        return [*self._found.values()]

    def assumptions(self) -> list[str]:
        said = [it.assumption for side in self._all for it in side if it.assumption]
        flipped = [NO_NAN] if self._domain.has_excluded_nan else []
        return [*dict.fromkeys((*said, *flipped, *self._notes))]

    @property
    def are_alike(self) -> bool:
        """Whether the sides take the same forms of input, or else differ only in arithmetic."""
        forms = [{it.form for it in side if it.operation == "input"} for side in self._all]
        steps = [
            Counter(it.operation for it in side if it.operation not in (*ARITHMETIC, "input"))
            for side in self._all
        ]
        return forms[0] == forms[1] or steps[0] == steps[1]

    def is_one_sided(self, side: int, output: Path) -> bool:
        """Return whether an output, or something that holds it, has no partner."""
        return any(output[:size] in self._lone[side] for size in range(1, len(output) + 1))

    def is_read(self, side: int, path: Path) -> bool:
        """Return whether an input, or something that holds it, may reach an output."""
        return any(path[:size] in self._read[side] for size in range(1, len(path) + 1))

    def is_read_by_both(self, side: int, path: Path) -> bool:
        shared = self._renamings[side](path)
        return all(
            shared in map(rename, read)
            for rename, read in zip(self._renamings, self._read, strict=True)
        )

    def inputs_behind(self, side: int, output: Path | None) -> set[Path]:
        end = self._sides[side].outputs.get(output or ())
        return {it.detail for it in behind([end] if end else []) if it.operation == "input"}

    def _shared_domain(self) -> Domain:
        inputs, tested = list[tuple[Path, Expr]](), set[Path]()
        for rename, side in zip(self._renamings, self._all, strict=True):
            inputs += [(rename(it.detail), it) for it in side if it.operation == "input"]
            reached = behind(it for it in side if it.operation == "missing")
            tested |= {rename(it.detail) for it in reached if it.operation == "input"}
        # Python's own comparison raises on None, so a side with no other meets no missing value.
        has_nan = all(
            any(
                it.form is not Form.SCALAR or it.is_cell
                for it in side
                if it.operation == "input" or it.operation in _ORDERS
            )
            for side in self._all
        )
        return Domain(self._budget, inputs, tested, has_nan=has_nan)

    def _compare_outputs(self) -> None:
        training, serving = self._sides
        theirs = {self._outputs(path): path for path in serving.outputs}
        for path in dict.fromkeys((*training.outputs, *theirs)):
            other = theirs.get(path)
            ends = [self._end(0, path), self._end(1, other or path)]
            pair = path if ends[0] else None, (other or path) if ends[1] else None
            if ends[0] and ends[1]:
                self._compare(ends[0], ends[1], pair)
            else:
                self._on_one_side(path if ends[0] else other or path, 0 if ends[0] else 1, pair)
        for path in {**training.others, **serving.others}:
            first, second = training.others.get(path), serving.others.get(path)
            if first and second:
                self._compare(first, second, (path, path))
            elif end := first or second:
                source = quoted(behind([end.original])[0])
                self._notes[_NO_OTHERS.format(source, label(path))] = None

    def _end(self, side: int, path: Path) -> Expr | None:
        """Return an output. A table that passes its other columns on may have any."""
        computation = self._sides[side]
        if path in computation.outputs or path[:-1] not in computation.others:
            return computation.outputs.get(path)
        others = computation.others[path[:-1]]
        source = others.original
        while source.operation == "without" and path[-1] not in source.detail:
            source = source.operands[0]
        if source.operation != "input":
            return None
        end = Expr(
            "input",
            (),
            source.site,
            (*source.detail, path[-1]),
            Form.SERIES,
            Sort.OTHER,
            others.rows,
        )
        self._forms[side].add([end])
        return end

    def _compare(self, ours: Expr, theirs: Expr, outputs: tuple[Path | None, Path | None]) -> None:
        pairs = [(ours, theirs)]
        for first, second in itertools.zip_longest(_row_steps(ours), _row_steps(theirs)):
            if first and second:
                pairs.append((first, second))
            elif step := first or second:
                side, end = SIDES[first is None], theirs if first else ours
                is_certain = step.original.detail[:1] != ("rows",)
                words = f"only {side} picks or orders its rows, by {quoted(step.original)}"
                if not is_certain:
                    words = f"the rows of {quoted(step.original)} in {side} are not known"
                places = (step.original.site.place(), end.original.site.place())
                self._add(
                    "rows",
                    (side, self._partings.digest(step)),
                    words,
                    outputs,
                    places[:: 1 if first else -1],
                ).is_certain = is_certain
        for first, second in pairs:
            for parting in self._partings.between(first, second):
                self._add_parting(parting, outputs)

    def _add_parting(self, parting: Parting, outputs: tuple[Path | None, Path | None]) -> None:
        ours, theirs, cause, context, is_scaled = parting
        digest = self._partings.digest(ours, theirs, context or ours)
        places = ours.site.place(), theirs.site.place()
        words = f"training has {quoted(ours)}, serving has {quoted(theirs)}"
        if quoted(ours) == quoted(theirs):
            words = f"both have {quoted(ours)}" + ("" if cause else ", with other meanings")
        if unseen := self._partings.unseen(parting):
            why = "may differ on each run" if unseen.operation == "varying" else "is not followed"
            words = _MAY_DIFFER.format(*places, f"{quoted(unseen)} {why}")
        stem = (outputs[0] or outputs[1] or ("",))[-1]
        difference = self._add(
            stem, (digest,), f"{words}: {cause}" if cause else words, outputs, places
        )
        difference.is_certain, difference.is_scaled = not unseen, difference.is_scaled or is_scaled

    def _add(
        self,
        stem: Key,
        identity: Sequence[object],
        message: str,
        outputs: tuple[Path | None, Path | None],
        places: Sequence[Place] = (),
    ) -> Difference:
        fresh = Difference.named(stem, identity, message, places)
        digest = fresh.name.rpartition("-")[2]
        self._found.setdefault(digest, fresh)
        if outputs not in (difference := self._found[digest]).outputs:
            difference.outputs.append(outputs)
        return difference

    def _on_one_side(self, path: Path, side: int, outputs: tuple[Path | None, Path | None]) -> None:
        other = self._sides[1 - side]
        related = next((it for it in other.outputs if it[: len(path)] == path[: len(it)]), None)
        if related is None:
            self._lone[side].add(path)
            words = f"only {SIDES[side]} gives this"
            identity: tuple[object, ...] = (side, path)
            self._add(path[-1], identity, words, outputs, ())
            return
        whole = min(path, related, key=len)
        ends = [
            [it for key, it in one.outputs.items() if key[: len(whole)] == whole]
            for one in self._sides
        ]
        places = [it[0].original.site.place() for it in ends]
        wholly = ends[side if whole == path else 1 - side][0].original
        words = _MAY_DIFFER.format(*places, f"the entries of {quoted(wholly)} are not known")
        identity = tuple(self._partings.digest(*it) for it in ends)
        self._add(whole[-1], identity, words, (whole, whole), places).is_certain = False

    def _compare_orders(self) -> None:
        """A table's columns are paired by name, but a model may well take them by position."""
        training, serving = self._sides
        for path, ours_is in training.layouts.items():
            if (theirs_is := serving.layouts.get(path, ours_is)) != ours_is:
                words = f"training gives {ours_is}, and serving {theirs_is}"
                self._add("layout", (path, words), words, (path, path))
        for path in (it for it in training.orders if it in serving.orders):
            (ours, is_table), (theirs, is_other_table) = training.orders[path], serving.orders[path]
            renamed = {self._outputs((*path, it))[-1]: it for it in theirs}
            if path in training.others or path in serving.others:
                self._notes[_IN_ORDER.format(label(path))] = None
            shared = [it for it in ours if it in renamed], [it for it in renamed if it in ours]
            moved = next((it for it in zip(*shared, strict=True) if it[0] != it[1]), None)
            if moved and (is_table or is_other_table):
                words = (
                    f"the columns are in another order: where training gives `{moved[0]}`, "
                    f"serving gives `{renamed[moved[1]]}`"
                )
                self._add("order", shared, words, (path, path))

    def _compare_defaults(self) -> None:
        training, serving = self._sides
        theirs: Mapping[Path, Expr] = {
            self._inputs(path): it for path, it in serving.defaults.items()
        }
        for path in dict.fromkeys((*training.defaults, *theirs)):
            first, second = training.defaults.get(path), theirs.get(path)
            if first and second:
                for parting in self._partings.between(first, second):
                    self._add_parting(
                        parting._replace(cause=f"the default of `{label(path)}`"), (path, path)
                    )
            elif (only := first or second) and not only.is_none:
                side, place = SIDES[first is None], only.site.place()
                self.warnings.append(f"only {side} has a default for `{label(path)}`, at {place}")

    def _compare_zeros(self) -> None:
        training, serving = map(signed_zeros, self._all, self._forms)
        for key in (it for it in training if it in serving):
            ours, theirs = training[key], serving[key]
            if ours.keys() != theirs.keys():
                calls = next(iter(ours.values())), next(iter(theirs.values()))
                self._doubt("zero", calls, f"a zero may have another sign in {quoted(calls[1])}")

    def _compare_labels(self) -> None:
        has_several = [len(it.labelled) > 1 for it in self._sides]
        if any(has_several):
            self._notes[_ONE_INDEX] = None
        if not all(has_several):
            return
        steps = [*map(dropped_labels, self._sides, self._all, self._renamings)]
        for side in (0, 1):
            if lone := [it for key, it in steps[side].items() if key not in steps[1 - side]]:
                other = ends_of(self._sides[1 - side])[0].original
                cause = (
                    f"only {SIDES[side]} drops the index at {quoted(lone[0])}, so the rows of "
                    "its inputs may be paired by position and not by label"
                )
                self._doubt("index", (other, lone[0]) if side else (lone[0], other), cause)
                return

    def _doubt(self, stem: str, ends: tuple[Expr, Expr], cause: str) -> None:
        """Note a difference that the normal forms overlook, and that may change the numbers."""
        places = [it.site.place() for it in ends]
        words, identity = _MAY_DIFFER.format(*places, cause), (stem, self._partings.digest(*ends))
        self._add(stem, identity, words, (RESULT, RESULT), places).is_certain = False


def _row_steps(end: Expr) -> Iterator[Expr]:
    """Yield each filter or sort that leads to the rows of an output, from the first on."""
    steps, rows = [], end.rows
    while rows and rows.operation != "one-row":
        if rows.operation == "relabelled":
            rows = rows.operands[0] if rows.operands else None
        elif rows.operation == "rows":
            steps.append(rows.operands[0])
            rows = rows.operands[1] if rows.operands[1:] else None
        else:
            steps.append(rows)
            break
    return reversed(steps)
