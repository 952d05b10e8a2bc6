"""What fuzzing, and input past the limits, once showed to be wrong."""

import pytest

import unitsentinel as us
from tests.models.building import model, table
from unitsentinel.onnx import lowering


def test_too_many_nodes_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(lowering, "MOST_NODES", 1)
    with pytest.raises(us.GraphError, match="more than 1 nodes"):
        us.verify(model(table("z = Neg(absent) y = Neg(z)")))
