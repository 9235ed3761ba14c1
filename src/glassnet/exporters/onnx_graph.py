"""ONNX: a graph of elementary operators, from (rows, inputs) to (rows, outputs)."""

import json
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from glassnet import __version__
from glassnet.errors import InputError
from glassnet.exporters.onnx_builder import GraphBuilder, Operand
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.specification import ExportSpec
from glassnet.program.functions import FUNCTIONS
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Reduction,
    Value,
)

OPSET, IR_VERSION = 11, 6  # those of ONNX 1.6, from 2019
_REDUCTIONS = {"add": "ReduceSum", "min": "ReduceMin", "max": "ReduceMax"}


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    try:
        import onnx
    except ImportError:
        raise InputError("exporting to ONNX needs the package onnx: pip install onnx") from None
    graph, schedule = GraphBuilder(onnx, spec.precision), Schedule(spec.program)
    built: dict[Value, Any] = {}
    for value in schedule.values:
        graph.scope = schedule.owners[value].name
        operands = [built[argument] for argument in value.arguments]
        is_inputs = value is spec.program.inputs
        built[value] = _known(graph, spec) if is_inputs else _build(graph, value, operands)
    ends, describe = [], onnx.helper.make_tensor_value_info
    for name, result in spec.program.results.items():
        last = built[result]
        if name == "unfamiliar":
            last = graph("Greater", graph("Squeeze", last, axes=[1]), 0)
            ends.append(describe(name, onnx.TensorProto.BOOL, ["rows"]))
        else:
            ends.append(describe(name, graph.real, ["rows", result.size]))
        graph.nodes.append(onnx.helper.make_node("Identity", [last], [name], f"{name}/Identity"))
    return {path: _model(graph, spec, ends).SerializeToString()}


def _model(graph: GraphBuilder, spec: ExportSpec, ends: list[Any]) -> Any:
    helper = graph.onnx.helper
    start = helper.make_tensor_value_info("inputs", graph.real, ["rows", len(spec.inputs)])
    missing = (
        f"A category is its index. NaN{spec.markers_text} is missing. {spec.blanks_text('NaN')}"
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "glassnet", [start], ends, graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="glassnet",
        producer_version=__version__,
        doc_string="\n".join([spec.title, *spec.evidence, missing]),
    )
    inputs = [
        {"name": given.name}
        | ({"categories": [label for label, _ in given.categories]} if given.categories else {})
        | ({"range": given.trained_range} if given.trained_range else {})
        for given in spec.inputs
    ]
    properties: dict[str, object] = {"inputs": inputs, "outputs": spec.columns("outputs")}
    if spec.level:
        properties["interval"] = spec.level
    helper.set_model_props(model, {key: json.dumps(value) for key, value in properties.items()})
    return model


def _build(graph: GraphBuilder, value: Value, operands: list[Any]) -> Operand:
    match value:
        case Constant():
            return value.values
        case Gather():
            return graph.gather(operands[0], value.indices)
        case Concatenation():
            return graph("Concat", *operands, axis=1)
        case Affine():
            # Not MatMul, into which onnxruntime would fold a nearby factor as a float32.
            return graph("Gemm", *operands, value.weights, value.biases)
        case Reduction():
            shape = graph.constant([0, value.size, value.run], np.int64)
            runs = graph("Reshape", *operands, shape)
            if value.function != "hypot":
                return graph(_REDUCTIONS[value.function], runs, axes=[2], keepdims=0)
            return graph("Sqrt", graph("ReduceSum", graph("Mul", runs, runs), axes=[2], keepdims=0))
    assert isinstance(value, Elementwise)
    form = FUNCTIONS[value.function].syntax.onnx
    return graph(form, *operands) if isinstance(form, str) else form(graph, *operands)


def _known(graph: GraphBuilder, spec: ExportSpec) -> str:
    """The inputs, with NaN for a marker and for an index of no category."""
    counts = np.array([len(given.categories) for given in spec.inputs])
    nearest = "inputs"
    if spec.has_categories:
        clipped = graph("Min", graph("Max", nearest, 0), np.maximum(counts - 1, 0))
        index = graph(
            "Cast", graph("Cast", clipped, to=graph.onnx.TensorProto.INT32), to=graph.real
        )
        nearest = graph("Where", graph.constant(counts > 0, bool), index, nearest)
    known = graph("Equal", "inputs", nearest)  # NaN equals nothing, not even itself
    for marker in spec.markers:
        marked = graph("Equal", "inputs", np.where(counts > 0, nan, marker))
        known = graph("And", known, graph("Not", marked))
    return graph("Where", known, "inputs", nan)
