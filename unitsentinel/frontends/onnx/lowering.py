"""A walk through a model's nodes, in order."""

import contextlib
import functools
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping, Sequence

import numpy as np
import onnx

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.base.errors import GraphError, UnitSentinelError, quote
from unitsentinel.base.spans import Place
from unitsentinel.frontends.onnx import ports, schemas
from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.cells import WEIGHTS, Cell
from unitsentinel.frontends.onnx.declarations import Declarations
from unitsentinel.frontends.onnx.files import ModelFile, node_count
from unitsentinel.frontends.onnx.fitting import Cells
from unitsentinel.frontends.onnx.nodes import bound_node, module_of
from unitsentinel.frontends.onnx.rules import movement
from unitsentinel.frontends.onnx.rules.table import NEWEST, RULES
from unitsentinel.frontends.onnx.schemas import TensorType
from unitsentinel.frontends.onnx.sites import ModelSite, Where
from unitsentinel.frontends.onnx.tensors import MOST_COLUMNS, LostError, Tensor, narrowed
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Number, Op, Unknown

MOST_NODES = 200_000
MOST_DEPTH = 32

Bindings = MutableMapping[str, Tensor]
"""The tensors that a graph's nodes can refer to, by name."""


class Lowering:
    """Turns a model's nodes into ops of the draft, which it does as it is constructed."""

    def __init__(self, model: ModelFile, units: Declarations, draft: Draft, budget: Budget) -> None:
        self._model, self._units, self._budget = model, units, budget
        self.cells = Cells(draft)
        self.sites: dict[Place, ModelSite] = {}
        self.unruled: list[Op] = []
        self._count, self._depth = 0, 0
        self._plain: dict[str, Tensor] = {}
        """Each declared constant, as it is without its unit."""
        self._functions = {(it.domain, it.name, it.overload): it for it in model.proto.functions}
        self._opsets = schemas.opsets(model.proto.opset_import)
        graph, scope = model.proto.graph, dict[str, Tensor]()
        self._limit_nodes(node_count(model.proto, MOST_DEPTH))
        self._constants(graph, scope)
        for value in graph.input:
            if value.name not in scope:
                declared = units.inputs.get(value.name)
                scope[value.name] = ports.input_(draft, value, declared, self._port(value.name))
        self._walk(graph.node, scope)
        for value in graph.output:
            where = self._port(value.name)
            call = NodeCall(onnx.NodeProto(), None, [], where, self.cells, budget)
            tensor = self._look_up(scope, value.name, where)
            ports.output(call, tensor, value, units)
        for op in draft.ops:
            op.optional = op.operation is not None or op.unit is None

    def _limit_nodes(self, count: int) -> None:
        if count > MOST_NODES:
            raise GraphError(f"{self._model}: more than {MOST_NODES:,} nodes")

    def _port(self, name: str) -> Where:
        return Where(str(self._model), 1, str(name), sites=self.sites)

    def _constants(self, graph: onnx.GraphProto, scope: Bindings) -> None:
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = Tensor.of(WEIGHTS, sparse.dims)
        for proto in graph.initializer:
            self._bind(scope, proto.name, self._stored(proto, proto.name))

    def _stored(self, proto: onnx.TensorProto, name: str) -> Tensor:
        if min(proto.dims, default=0) < 0 or len(proto.dims) > schemas.MOST_AXES:
            raise GraphError(f"{self._model}: tensor {quote(name)} is damaged: a bad shape")
        if proto.data_type == proto.STRING:
            tensor = Tensor.of(Number(None), proto.dims)
        else:
            read = functools.partial(self._model.array, proto)
            tensor = Tensor(read, proto.dims, name=str(name))
        tensor.element_type = proto.data_type
        return tensor

    def _bind(self, scope: Bindings, name: str, tensor: Tensor) -> None:
        if not self._depth and (declared := self._units.constants.get(name)):
            self._plain[name] = tensor
            where = self._port(name)
            tensor = ports.constant(self.cells.draft, tensor, declared, where, self._units)
        scope[name] = tensor

    def _look_up(self, scope: Bindings, name: str, where: Where) -> Tensor:
        if name not in scope:
            raise GraphError(
                f"{self._model}: {where}: damaged: nothing before it gives {quote(name)}"
            )
        return scope[name]

    def _walk(self, nodes: Iterable[onnx.NodeProto], scope: Bindings) -> None:
        for node in nodes:
            self._count += 1
            self._budget.spend(16)
            self._limit_nodes(self._count)
            first = str(next(filter(None, node.output), ""))
            name, operator = str(node.name or first), str(node.op_type)
            where = Where(
                str(self._model), self._count, name, operator, first, module_of(node), self.sites
            )
            outputs = self._outputs(node, scope, where)
            for name, tensor in zip(node.output, outputs, strict=False):
                if name in (scope.maps[0] if isinstance(scope, ChainMap) else scope):
                    raise GraphError(f"{self._model}: {where}: damaged: {quote(name)} is set twice")
                if name:
                    self._bind(scope, name, tensor)

    def _outputs(self, node: onnx.NodeProto, scope: Bindings, where: Where) -> list[Tensor]:
        inputs = [self._look_up(scope, it, where) if it else None for it in node.input]
        domain = schemas.domain_of(node.domain)
        if function := self._functions.get((node.domain, node.op_type, node.overload)):
            return self._inlined(node, function, inputs)
        schema = schemas.schema_of(node, self._opsets)
        call = NodeCall(node, schema, inputs, where, self.cells, self._budget)
        if schema is None:
            return self._unruled(call, scope)
        if schema.name == "Constant":
            return [self._constant(call)]
        if schema.name == "Identity" and node.input and self._is_merged(node):
            return [self._plain[node.input[0]]]
        try:
            types = schemas.inferred(node, schema, inputs, self._opsets)
        except onnx.checker.ValidationError as error:
            cause = str(error).partition("\n")[0]
            raise GraphError(f"{self._model}: {where}: damaged: {cause}") from None
        call.shapes = [shape for _, shape in types]
        if schema.name == "If":
            return self._branches(call, scope)
        rule = RULES.get((domain, schema.name))
        if rule and schema.since_version <= NEWEST[domain] and "broadcast" not in schema.attributes:
            # Settings that do not fit the shapes make numpy raise, and leave the node unknown.
            with contextlib.suppress(LostError), self._misfits():
                result = rule(call)
                tensors = result if isinstance(result, list) else [result]
                return [_settled(call, *pair) for pair in zip(tensors, types, strict=True)]
        return self._unruled(call, scope, types)

    @contextlib.contextmanager
    def _misfits(self) -> Iterator[None]:
        try:
            yield
        except UnitSentinelError:
            raise
        except (ValueError, IndexError, TypeError, KeyError, ArithmeticError) as error:
            raise LostError from error

    def _is_merged(self, node: onnx.NodeProto) -> bool:
        """Return whether an `Identity` gives a second name to a declared constant.

        torch's legacy exporter stores equal buffers once, and names each of the others by a copy.
        """
        is_copy = self._model.proto.producer_name == "pytorch" and str(node.name).startswith(
            "Identity_"
        )
        is_named = is_copy or not self._units.constants.keys().isdisjoint(node.output)
        return not self._depth and is_named and node.input[0] in self._plain

    def _constant(self, call: NodeCall) -> Tensor:
        if len(call.node.attribute) != 1:
            raise GraphError(f"{self._model}: {call.where}: damaged: a constant has one value")
        (attribute,) = call.node.attribute
        if attribute.type == attribute.TENSOR:
            return self._stored(attribute.t, call.where.output)
        if attribute.type in (attribute.FLOAT, attribute.FLOATS, attribute.INT, attribute.INTS):
            is_float = attribute.type in (attribute.FLOAT, attribute.FLOATS)
            grid = np.array(
                onnx.helper.get_attribute_value(attribute), np.float32 if is_float else np.int64
            )
            return self._stored(onnx.numpy_helper.from_array(grid), call.where.output)
        return Tensor.of(WEIGHTS)

    @contextlib.contextmanager
    def _nested(self) -> Iterator[None]:
        if self._depth == MOST_DEPTH:
            raise UndecidedError("nesting", f"its graphs are nested more than {MOST_DEPTH} deep")
        self._depth += 1
        yield
        self._depth -= 1

    def _inlined(
        self, node: onnx.NodeProto, function: onnx.FunctionProto, inputs: list[Tensor | None]
    ) -> list[Tensor]:
        scope = {name: it for name, it in zip(function.input, inputs, strict=False) if it}
        given = {it.name: it for it in (*function.attribute_proto, *node.attribute)}
        omitted, outer = set(function.input) - scope.keys(), self._opsets
        self._opsets = outer | schemas.opsets(function.opset_import)
        with self._nested():
            self._walk((bound_node(it, given, omitted) for it in function.node), scope)
        self._opsets = outer
        return [self._look_up(scope, it, self._port(function.name)) for it in function.output]

    def _branches(self, call: NodeCall, scope: Bindings) -> list[Tensor]:
        """Follow both branches of an `If`, whose results must agree."""
        sides = []
        for graph in map(call.graph, ("then_branch", "else_branch")):
            inner = ChainMap[str, Tensor]({}, scope)
            with self._nested():
                self._constants(graph, inner)
                self._walk(graph.node, inner)
            sides.append([self._look_up(inner, it.name, call.where) for it in graph.output])
        for cell in call.flat([call.first]):
            self.cells.control(cell, call.site())
        return [_either(call, *pair) for pair in zip(*sides, strict=False)]

    def _unruled(
        self, call: NodeCall, scope: Bindings, types: Sequence[TensorType] = ()
    ) -> list[Tensor]:
        """Follow a node with no rule. It is unknown if a unit reaches it, and else plain."""
        given = [*call.operands, *(scope[it] for it in _captured(call.node) if it in scope)]
        cells, site = call.flat(given), call.site()
        terms = [self.cells.plain(it, site) for it in cells]
        ops = tuple(self.cells.draft.term(it, site) for it in terms if isinstance(it, Op | Unknown))
        name = ".".join(filter(None, (str(call.node.domain), call.where.operator))) or "?"
        has_weights = WEIGHTS in cells or any(
            it.is_constant and it.size > 1 and not it.is_size for it in given
        )
        cell: Cell = WEIGHTS if has_weights else Number(None)
        if ops:
            cell = self.cells.draft.op("function", ops, site, name)
            is_known = (schemas.domain_of(call.node.domain), call.node.op_type) in RULES
            fault = "is not followed with these settings" if is_known else "has no rule"
            self.cells.provisional[cell] = f"`{name}` {fault}, and a unit reaches it"
            self.unruled.append(cell)
        blanks = [(0, None)] * len(call.shapes)
        return [_settled(call, Tensor.of(cell), it) for it in types or blanks]


def _settled(call: NodeCall, tensor: Tensor, inferred: TensorType) -> Tensor:
    """Return the tensor with its inferred type and shape, and no more cells than it needs."""
    element_type, shape = inferred
    if tensor.parts is not None or (tensor.is_constant and tensor.element_type):
        return tensor
    grid = tensor.grid if tensor.is_constant else narrowed(tensor.grid)
    shape = tensor.shape if tensor.shape is not None else shape
    settled = tensor.like(grid, shape)
    if (
        shape
        and grid.size > 1
        and any(a not in (1, b) for a, b in zip(settled.grid.shape, shape, strict=True))
    ):
        raise LostError
    if wide := [at for at, it in enumerate(settled.grid.shape) if it > MOST_COLUMNS]:
        settled = settled if settled.is_constant else call.mixed(settled, wide)
    settled.element_type, settled.quantized = element_type or tensor.element_type, tensor.quantized
    return settled


def _either(call: NodeCall, one: Tensor, other: Tensor) -> Tensor:
    if one.shape is None or one.shape != other.shape:
        joined = Tensor.of(movement.lost(call, [one, other]).grid.item())
    else:
        joined = call.each(lambda site, *pair: call.cells.either(pair, site), one, other)
    joined.element_type = one.element_type
    return joined


def _captured(node: onnx.NodeProto) -> Iterable[str]:
    """Return the names that the graphs within a node use, at any depth."""
    nodes, names = [node], dict[str, None]()
    while nodes:
        for attribute in nodes.pop().attribute:
            for graph in (attribute.g, *attribute.graphs):
                names.update((it.name, None) for it in graph.output)
                names.update((name, None) for it in graph.node for name in it.input)
                nodes += graph.node
    return names
