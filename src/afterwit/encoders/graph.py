"""Writes ONNX graphs whose weights are int8."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from afterwit.encoders.manifest import GRAPH, WEIGHTS

Floats = NDArray[np.float32]

FUSED = "com.microsoft"
TABLE_BLOCK_ROWS = 4096
# AVX2 adds pairs of uint8 × int8 products in 16 bits, which weights of the full ±127 can overflow.
_WEIGHT_RANGE = 63
_TABLE_RANGE = 127
_PAGE = 4096


class Builder:
    """Collects nodes. Large tensors go straight to a file, which ONNX Runtime maps instead of reading."""

    def __init__(self, weights: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights = weights
        self._names = (f"afterwit_{number}" for number in count())

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.outputs(1, op, *inputs, **attributes)[0]

    def outputs(self, many: int, op: str, *inputs: str, **attributes: Any) -> list[str]:
        names = [next(self._names) for _ in range(many)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, next(self._names)))
        return self.constants[-1].name

    def multiply(self, rows: str, matrix: Floats, bias: Floats | None = None) -> str:
        """rows @ matrix + bias, with a scale for each column of the matrix."""
        values, scales = _quantise(matrix, axis=0, limit=_WEIGHT_RANGE)
        inputs = [rows, self._stored([values]), self.constant(scales[0])]
        if bias is not None:
            inputs += ["", self.constant(bias)]
        return self.node("DynamicQuantizeMatMul", *inputs, domain=FUSED)

    def look_up(self, ids: str, blocks: Iterable[Floats]) -> str:
        """table[ids], with a scale for each row. The table comes in blocks, as it may be most of the model."""
        scales = []

        def quantised(block: Floats) -> NDArray[np.int8]:
            values, scale = _quantise(block, axis=1, limit=_TABLE_RANGE)
            scales.append(scale)
            return values

        rows = self.node("Gather", self._stored(map(quantised, blocks)), ids)
        scale = self.node("Gather", self.constant(np.concatenate(scales)), ids)
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), scale)

    def _stored(self, blocks: Iterable[NDArray[np.int8]]) -> str:
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        start, rows, columns = self._weights.tell(), 0, 0
        for block in blocks:
            self._weights.write(block.tobytes())
            rows, columns = rows + len(block), block.shape[1]
        tensor = TensorProto(
            name=next(self._names), data_type=TensorProto.INT8, dims=[rows, columns], data_location=TensorProto.EXTERNAL
        )
        for key, value in {"location": WEIGHTS, "offset": start, "length": rows * columns}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return tensor.name


def _quantise(values: Floats, axis: int, limit: int) -> tuple[NDArray[np.int8], Floats]:
    scales = (np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12) / limit).astype(np.float32)
    return np.rint(values / scales).astype(np.int8), scales


def save(graph: onnx.GraphProto, opsets: Sequence[onnx.OperatorSetIdProto], folder: Path, **model: Any) -> None:
    imports = [*(opset for opset in opsets if opset.domain != FUSED), helper.make_opsetid(FUSED, 1)]
    onnx.save(helper.make_model(graph, opset_imports=imports, ir_version=10, **model), folder / GRAPH)


def quantise_onnx(path: Path, target: Path) -> None:
    """Copy an ONNX model, with its float32 weight matrices and embedding tables turned to int8."""
    model = onnx.load(path)
    graph = model.graph
    matrices = {t.name: t for t in graph.initializer if t.data_type == TensorProto.FLOAT and len(t.dims) == 2}
    with (target / WEIGHTS).open("wb") as weights:
        builder = Builder(weights)
        for node in graph.node:
            _rewrite(node, matrices, builder)
    used = _names_read(builder.nodes)
    constants = {tensor.name for tensor in graph.initializer}
    rewritten = helper.make_graph(
        builder.nodes,
        graph.name,
        [value for value in graph.input if value.name not in constants],
        graph.output,
        [*builder.constants, *(tensor for tensor in graph.initializer if tensor.name in used)],
    )
    save(rewritten, model.opset_import, target, functions=model.functions)


def _rewrite(node: onnx.NodeProto, matrices: dict[str, TensorProto], builder: Builder) -> None:
    if node.op_type == "MatMul" and node.input[1] in matrices:
        builder.multiply(node.input[0], numpy_helper.to_array(matrices[node.input[1]]))
    elif node.op_type == "Gather" and node.input[0] in matrices and not any(axis.i for axis in node.attribute):
        table = numpy_helper.to_array(matrices[node.input[0]])
        starts = range(0, len(table), TABLE_BLOCK_ROWS)
        builder.look_up(node.input[1], (table[start : start + TABLE_BLOCK_ROWS] for start in starts))
    else:
        builder.nodes.append(node)
        return
    builder.nodes[-1].output[0] = node.output[0]


def _names_read(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names.update(node.input, *(_names_read(attribute.g.node) for attribute in node.attribute))
    return names
