"""Tree ensembles: single trees, forests and boosting, as regressors and classifiers."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.dense import dense
from harness.importing.readers.encoders import columns_of
from harness.importing.trees import MODES, MOST_SPLITS, Split, Trees, forest
from harness.importing.values import Choice, ColumnFeed, Columns, Constant, Tensor, Value
from harness.ops.base import require
from harness.ops.concat import Concat
from unitsentinel.base.errors import quote

_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
"""Both are in the order in which TreeEnsemble numbers them."""


def _regressor(call: Call) -> Value:
    trees = _listed_trees(call, "target", call.required("n_targets", int))
    trees = _aggregated(trees, call.text("aggregate_function", "SUM"))
    sums = _sums(call, _with_base(call, trees))
    return _transformed(call, sums, call.text("post_transform", "NONE"))


def _classifier(call: Call) -> tuple[Value, Value]:
    classes = call.labels("classlabels_strings", "classlabels_int64s")
    transform = call.text("post_transform", "NONE")
    require(len(classes) > 1, "it has only one class")
    is_binary = len(classes) == 2
    is_one_score = (
        set(call.items("class_ids", int)) == {0} and len(_numbers(call, "base_values")) < 2
    )
    require(is_one_score or not is_binary, "runtimes disagree on two scores for two classes")
    trees = _listed_trees(call, "class", 1 if is_binary else len(classes))
    # Rounding the sums makes equal scores of tied votes, so that the first class wins.
    scores = call.builder.tensor(_sums(call, _with_base(call, trees)))
    if is_binary:
        is_share = min(_numbers(call, "class_weights")) >= 0
        require(
            transform == "NONE" or (transform == "LOGISTIC" and not is_share),
            f"runtimes disagree on the post_transform {quote(transform)} of these two classes",
        )
        signs, offsets = np.array([[-1.0, 1.0]]), np.array([float(is_share), 0.0])
        scores = dense(call, scores, Constant("classes", signs), Constant("classes", offsets))
    shown = _transformed(call, scores, transform)
    assert isinstance(shown, Tensor)
    choice = Choice(scores, classes, scores.shape[:1])
    return choice, attrs.evolve(shown, ranks=scores, classes=classes)


def _ensemble(call: Call) -> Value:
    """Read the operator that replaces both others from opset 5 of `ai.onnx.ml`."""
    call.ignore("nodes_hitrates")
    members = call.setting("membership_values", np.zeros(0)).tolist()
    sets = (list(it) for is_end, it in itertools.groupby(members, math.isnan) if not is_end)
    modes = [list(MODES)[it] for it in call.required("nodes_modes", np.ndarray).tolist()]
    splits = call.required("nodes_splits", np.ndarray).tolist()
    marks = [
        next(sets, [math.nan]) if mode == "BRANCH_MEMBER" else [mark]
        for mode, mark in zip(modes, splits, strict=True)
    ]
    branches = []
    for side in ("true", "false"):
        places, are_leaves = (call.items(f"nodes_{side}{it}", int) for it in ("nodeids", "leafs"))
        require(min(places) >= 0, "a branch leads nowhere")
        branches.append([~at if it else at for at, it in zip(places, are_leaves, strict=True)])
    columns = (
        call.items("nodes_featureids", int),
        modes,
        marks,
        _tracks(call, len(modes)),
        *branches,
    )
    weights = Constant("leaf_weights", call.required("leaf_weights", np.ndarray)).numbers().tolist()
    trees = Trees(
        call.items("tree_roots", int),
        list(itertools.starmap(Split, zip(*columns, strict=True))),
        [dict([it]) for it in zip(call.items("leaf_targetids", int), weights, strict=True)],
        call.required("n_targets", int),
    )
    sums = _sums(call, _aggregated(trees, _AGGREGATES[call.setting("aggregate_function", 1)]))
    return _transformed(call, sums, _TRANSFORMS[call.setting("post_transform", 0)])


def _listed_trees(call: Call, prefix: str, outputs: int) -> Trees:
    """Read the older operators' lists, in which a node goes by its tree's number and its own."""
    call.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
    modes = [it.decode() for it in call.items("nodes_modes", bytes)]
    require(len(modes) <= 2 * MOST_SPLITS, f"over the limit of {MOST_SPLITS:,} splits")
    require(set(modes) <= {"LEAF", *MODES}, "a split has an unknown mode")
    owners, names = call.items("nodes_treeids", int), call.items("nodes_nodeids", int)
    counts = itertools.count(), itertools.count(-1, -1)
    places = [next(counts[it == "LEAF"]) for it in modes]
    by_name = dict(zip(zip(owners, names, strict=True), places, strict=True))
    require(len(by_name) == len(places), "two of its nodes have the same number")
    marks, roots, splits = _numbers(call, "nodes_values"), dict[int, int](), []
    lists = (call.items(f"nodes_{it}ids", int) for it in ("feature", "truenode", "falsenode"))
    nodes = zip(owners, places, modes, marks, _tracks(call, len(modes)), *lists, strict=True)
    for tree, place, mode, mark, tracks, feature, if_true, if_false in nodes:
        roots.setdefault(tree, place)
        if place >= 0:
            branches = by_name[tree, if_true], by_name[tree, if_false]
            splits.append(Split(feature, mode, (mark,), tracks, *branches))
    leaves: list[dict[int, float]] = [{} for _ in range(len(modes) - len(splits))]
    lists = (call.items(f"{prefix}_{it}ids", int) for it in ("tree", "node", ""))
    for weight, tree, name, target in zip(_numbers(call, f"{prefix}_weights"), *lists, strict=True):
        require(by_name[tree, name] < 0, "a weight is not on a leaf")
        require(target not in (leaf := leaves[~by_name[tree, name]]), "a leaf repeats an output")
        leaf[target] = weight
    return Trees(list(roots.values()), splits, leaves, outputs)


def _numbers(call: Call, name: str) -> list[float]:
    listed = call.items(name, float)
    return list(call.setting(f"{name}_as_tensor", np.zeros(0)).tolist()) or listed


def _tracks(call: Call, count: int) -> list[bool]:
    return list(map(bool, call.items("nodes_missing_value_tracks_true", int) or [0] * count))


def _aggregated(trees: Trees, function: str) -> Trees:
    require(function in _AGGREGATES[:2], f"it takes the {quote(function)} of its trees")
    if function == "SUM":
        return trees
    count = len(trees.roots)
    return trees._replace(leaves=[{at: it[at] / count for at in it} for it in trees.leaves])


def _with_base(call: Call, trees: Trees) -> Trees:
    """Add the base values as a tree that is one leaf."""
    if not any(base := _numbers(call, "base_values")):
        return trees
    require(len(base) == trees.outputs, "it has not one base value for each output")
    roots, leaves = [*trees.roots, ~len(trees.leaves)], [*trees.leaves, dict(enumerate(base))]
    return trees._replace(roots=roots, leaves=leaves)


def _sums(call: Call, trees: Trees) -> Tensor:
    columns: Value = columns_of(call)
    require(len(columns.shape) in (1, 2), "it is not given rows of columns")
    is_finite = all(math.isfinite(it) for leaf in trees.leaves for it in leaf.values())
    require(is_finite, "a leaf has an infinity or a NaN")
    if columns_of(call).kind == "whole":
        columns = call.apply("Cast", columns, to=1)
    assert isinstance(columns, Columns)
    width, parts = columns.shape[-1], []
    for start in range(0, len(columns.feeds), width):
        operator, bits = forest(trees, columns.feeds[start : start + width])
        keys = _keys(call, trees.splits, columns.feeds[start : start + width])
        parts.append(call.emit(operator, [keys], (1, trees.outputs)))
    sums = call.emit(Concat(1), parts, (len(parts), trees.outputs)) if parts[1:] else parts[0]
    return attrs.evolve(sums, line=Line(Fraction(2) ** (16 - bits)))


def _keys(call: Call, splits: Sequence[Split], feeds: Sequence[ColumnFeed]) -> Tensor:
    """Trees that never send a missing value to the true side show no sign of expecting one."""
    expects_missing = any(it.holds_if_missing for it in splits)
    for feed in feeds:
        is_plain = not (feed.levels or feed.kind == "whole" or feed.is_truncated)
        may_be_missing = feed.may_be_missing or (expects_missing and is_plain)
        keys = call.builder.inputs.keys([feed.source], may_be_missing=may_be_missing)
    return keys


def _transformed(call: Call, sums: Tensor, transform: str) -> Value:
    require(transform in _TRANSFORMS[:3], f"its post_transform is {quote(transform)}")
    if transform == "NONE":
        return sums
    require(sums.shape[-1] > 1, f"runtimes disagree on the {transform} of a single output")
    return call.apply("Softmax" if transform == "SOFTMAX" else "Sigmoid", sums)


READERS: dict[str, Reader] = {
    "TreeEnsemble": _ensemble,
    "TreeEnsembleClassifier": _classifier,
    "TreeEnsembleRegressor": _regressor,
}
