"""Convert between a model in memory and the plain data that `records` declares.

Fields are matched by name. Only networks and stages, which hold arrays, need code of their own.
"""

from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from glassnet.encoding.operations import (
    Elementwise,
    Expression,
    Gather,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
)
from glassnet.encoding.program import Stage
from glassnet.errors import InputError
from glassnet.model.file.records import ModelRecord, NetworkRecord, StageRecord
from glassnet.model.state import ModelState
from glassnet.network import Network

_LEAVES: dict[str, Any] = {
    "number": ReadNumber,
    "category": ReadCategory,
    "gather": Gather,
    "matrix_product": MatrixProduct,
}
_LEAF_NAMES = {leaf: name for name, leaf in _LEAVES.items()}
_DEEPEST_FORMULA = 30


def to_stored(state: ModelState) -> Any:
    # Through text and back, so that the result is exactly what a reader will find.
    stored = msgspec.json.decode(msgspec.json.encode(state, enc_hook=_encode))
    msgspec.convert(stored, ModelRecord)  # fails on any field that the format does not declare
    return stored


def from_stored(stored: Any) -> ModelState:
    complete = msgspec.to_builtins(msgspec.convert(stored, ModelRecord))
    return msgspec.convert(complete, ModelState, dec_hook=_decode)


def _encode(value: object) -> object:
    match value:
        case np.generic():
            return value.item()
        case Network():
            if not np.isfinite(value.parameters).all():
                raise InputError("a network with NaN or infinite weights cannot be saved")
            parameters = value.parameters.tolist()
            return NetworkRecord(list(value.sizes), value.activation, value.output, parameters)
        case Stage():
            record = StageRecord(value.name, value.description, value.label, _prefix(value.formula))
            for name, column in value.table.items():
                numbers = record.constants if column.ndim == 1 else record.matrices
                (record.indices if column.dtype.kind == "i" else numbers)[name] = column.tolist()
            return record
    raise NotImplementedError(f"the model file cannot hold a {type(value).__name__}")


def _decode(kind: type, value: object) -> object:
    if kind is Network:
        stored = msgspec.convert(value, NetworkRecord)
        network = Network(stored.sizes, stored.activation, stored.output, init="zeros")
        network.parameters = stored.parameters
        return network
    if kind is Stage:
        stage = msgspec.convert(value, StageRecord)
        table: dict[str, Any] = {k: np.array(cells, np.intp) for k, cells in stage.indices.items()}
        table |= {k: np.array(cells) for k, cells in (stage.constants | stage.matrices).items()}
        return Stage(stage.name, stage.description, stage.label, _parse(stage.formula), table)
    raise NotImplementedError(f"the model file cannot hold a {kind.__name__}")


def _prefix(node: Expression) -> Any:
    """An expression in prefix notation, as nested lists."""
    if isinstance(node, Parameter):
        return node.column
    if isinstance(node, Elementwise):
        return [node.function, *map(_prefix, node.arguments)]
    return [_LEAF_NAMES[type(node)], *astuple(node)]


def _parse(stored: object, depth: int = 0) -> Expression:
    match stored:
        case str(column):
            return Parameter(column)
        case [str(name), *arguments] if name in _LEAVES:
            fields = dict(zip(_LEAVES[name].__struct_fields__, arguments, strict=True))
            leaf: Expression = msgspec.convert(fields, _LEAVES[name])
            return leaf
        case [str(name), *arguments] if depth < _DEEPEST_FORMULA:
            return Elementwise(name, tuple(_parse(argument, depth + 1) for argument in arguments))
    raise ValueError("a feature's formula cannot be read")
