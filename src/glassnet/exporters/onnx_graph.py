"""ONNX: a graph of elementary operators, from (rows, inputs) to (rows, outputs)."""

import json
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from glassnet import __version__
from glassnet.arrays import Floats, Ints
from glassnet.encoding.operations import (
    MISSING,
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
from glassnet.exporters.functions import FUNCTION_SYNTAX
from glassnet.exporters.onnx_builder import GraphBuilder, Operand
from glassnet.exporters.specification import ClassGroup, ExportSpec
from glassnet.model.blend import Member
from glassnet.network.network import layers_of

OPSET, IR_VERSION = 11, 6  # those of ONNX 1.6, from 2019
_ARITHMETIC = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    try:
        import onnx
    except ImportError:
        raise InputError("exporting to ONNX needs the package onnx: pip install onnx") from None
    graph = GraphBuilder(onnx, spec.precision)
    features = _features(graph, spec)
    answers = []
    for count, member in enumerate(spec.blend.members, 1):
        graph.scope = f"network_{count}"
        answers.append(_weighted_network(graph, member, features))
    graph.scope = "outputs"
    mean = graph("Sum", *answers)
    if spec.classes:
        last = graph.concatenate([_probabilities(graph, mean, group) for group in spec.classes])
    else:
        last = graph("Add", graph("Mul", mean, spec.blend.scales), spec.blend.centers)
    graph.nodes.append(onnx.helper.make_node("Identity", [last], ["outputs"], "outputs/Identity"))
    return {path: _model(graph, spec).SerializeToString()}


def _model(graph: GraphBuilder, spec: ExportSpec) -> Any:
    helper = graph.onnx.helper
    ends = [
        [helper.make_tensor_value_info(name, graph.real, ["rows", len(columns)])]
        for name, columns in (("inputs", spec.inputs), ("outputs", spec.outputs))
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "glassnet", *ends, graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="glassnet",
        producer_version=__version__,
        doc_string=f"{spec.size}. A category is its index. NaN{spec.markers_text} is missing.",
    )
    inputs = [
        {"name": given.name}
        | ({"categories": [label for label, _ in given.categories]} if given.categories else {})
        | ({"range": given.trained_range} if given.trained_range else {})
        for given in spec.inputs
    ]
    outputs = [output.name for output in spec.outputs]
    helper.set_model_props(model, {"inputs": json.dumps(inputs), "outputs": json.dumps(outputs)})
    return model


def _call(graph: GraphBuilder, function: str, *operands: Operand) -> str:
    if function == "softmax":
        return graph("Softmax", *operands, axis=1)
    form = _ARITHMETIC.get(function) or FUNCTION_SYNTAX[function].onnx
    return graph(form, *operands) if isinstance(form, str) else form(graph, *operands)


def _features(graph: GraphBuilder, spec: ExportSpec) -> str:
    graph.scope = "features"
    known, layout = _known(graph, spec), spec.blend.features.layout
    results: list[str] = []  # of the stages so far

    def or_if_missing(values: str, slots: Ints, fills: Floats) -> str:
        return graph("Where", graph("Greater", graph.gather(known, slots), 0), values, fills)

    def earlier(sources: Ints) -> str:
        needed = sum(positions.start <= sources.max() for _, positions in layout)
        return graph.gather(graph.concatenate(results[:needed]), sources)

    def build(node: Expression, stage: Stage) -> Operand:
        table = stage.table
        match node:
            case Parameter(column):
                return table[column]
            case ReadNumber(slot, fill):
                return or_if_missing(graph.gather("inputs", table[slot]), table[slot], table[fill])
            case ReadCategory(slot, category, fill):
                categories = np.where(table[category] == MISSING, nan, table[category])
                holds = graph("Equal", graph.gather("inputs", table[slot]), categories)
                return or_if_missing(graph("Cast", holds, to=graph.real), table[slot], table[fill])
            case Gather(source):
                return earlier(table[source])
            case MatrixProduct(weights):
                # Not MatMul, into which onnxruntime would fold a nearby factor as a float32.
                sources = earlier(np.array(stage.sources(node)))
                return graph("Gemm", sources, table[weights].T, np.zeros(stage.count))
            case Elementwise(function, arguments):
                return _call(graph, function, *(build(argument, stage) for argument in arguments))

    for stage in spec.blend.features.stages:
        results.append(str(build(stage.formula, stage)))
    return graph.concatenate(results)


def _known(graph: GraphBuilder, spec: ExportSpec) -> str:
    """1 for each input that is there, and 0 for NaN, a marker, or an index of no category."""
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
    return graph("Cast", known, to=graph.real)


def _weighted_network(graph: GraphBuilder, member: Member, features: str) -> str:
    values = graph.gather(features, member.inputs)
    for layer in layers_of(member.network):
        values = _call(graph, layer.activation, graph("Gemm", values, layer.weights, layer.biases))
    return graph("Mul", values, member.share)


def _probabilities(graph: GraphBuilder, mean: str, group: ClassGroup) -> str:
    own = graph.gather(mean, range(group.first_mean, group.first_mean + group.means))
    if group.means == 1:
        second = graph("Min", graph("Max", own, 0), 1)
        return graph.concatenate([graph("Sub", 1, second), second])
    positive = graph("Max", own, 1e-300 if graph.dtype == np.float64 else 1e-37)
    return graph("Div", positive, graph("ReduceSum", positive, axes=[1]))
