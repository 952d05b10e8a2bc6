"""The same network in floating point, from the same weights and batches."""

import numpy as np

from harness.formats.batches import Batches
from harness.formats.steps import Log
from harness.train.network import initial_weights


def with_bias(x):
    return np.column_stack([x, np.ones(len(x))])


def forward(layers, x):
    """Each layer's input, and the outputs."""
    inputs = [with_bias(x)]
    for layer in layers[:-1]:
        inputs.append(with_bias(np.maximum(inputs[-1] @ layer, 0)))
    return inputs, inputs[-1] @ layers[-1]


def loss(layers, x, labels):
    outputs = forward(layers, x)[1]
    return np.sum(np.log(np.exp(outputs).sum(1)) - outputs[np.arange(len(x)), labels])


def accuracy(artifacts):
    """Train as the run with these artifacts did, and give the share of held-out rows right."""
    data, plan = (
        Batches.from_bytes(artifacts["batches.bin"]),
        Log.from_bytes(artifacts["steps.bin"]).plan,
    )
    layers = [np.array(it) / 2**24 for it in initial_weights(plan.sizes, plan.seed)]
    steps = [
        (np.array([*it.rows()]) / 2**16, list(it.labels)) for it in data.training
    ] * plan.epochs
    for done, (x, labels) in enumerate(steps):
        inputs, outputs = forward(layers, x)
        shares = np.exp(outputs - outputs.max(1, keepdims=True))
        errors = np.eye(10)[labels] - shares / shares.sum(1, keepdims=True)
        errors *= plan.rate / 2**16 * (1 - done / len(steps)) / max(len(x), 32)
        for layer, seen in zip(layers[::-1], inputs[::-1], strict=True):
            change, errors = seen.T @ errors, (errors @ layer.T * (seen > 0))[:, :-1]
            layer += change
    outputs = forward(layers, np.array(list(data.held_out_rows())) / 2**16)[1]
    return np.mean(outputs.argmax(1) == [label for it in data.held_out for label in it.labels])
