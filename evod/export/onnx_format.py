"""A model as an ONNX graph with one input for each column."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from evod.core.arrays import Array
from evod.core.names import distinct
from evod.export.self_test import Example
from evod.networks.model import Model
from evod.networks.network import BIAS
from evod.networks.preprocessing import CLIP, Feature, Target

# The first with RegexFullMatch, and the format that goes with it, so that old runtimes load it.
OPSET, IR_VERSION = 20, 9

_OUTPUTS = ("prediction", "probabilities")
_OPERATORS = {
    "logistic": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "elu": "Elu",
    "linear": "Identity",
}


class _Graph:
    """Collects nodes, and gives their results names that no input has."""

    def __init__(self, inputs: list[str], rows: str | int) -> None:
        self.rows = rows
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.outputs: list[ValueInfoProto] = []
        self._prefix = "evod/"
        while any(name.startswith(self._prefix) for name in inputs):
            self._prefix += "/"

    def add(self, operator: str, *operands: str | Array, **attributes: Any) -> str:
        """Add a node on named values and constant arrays, and return its result's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = f"{self._prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def output(self, name: str, value: str, element: int, *columns: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, element, [self.rows, *columns]))

    def _constant(self, array: Array) -> str:
        name = f"{self._prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name


def render(model: Model, tests: Sequence[Example]) -> bytes:
    features, target = model.preprocessing.features, model.preprocessing.target
    elements = {
        feature.column: TensorProto.STRING if feature.kind == "category" else TensorProto.DOUBLE
        for feature in features
    }
    names = dict(zip(elements, distinct(elements, ["", *_OUTPUTS]), strict=True))
    graph = _Graph(list(names.values()), "rows" if features else 1)

    rows = graph.add("Shape", names[features[0].column]) if features else np.array([1], np.int64)
    units = [graph.add("Expand", np.ones((1, 1), np.float32), rows)]
    units += [_feature(graph, feature, names[feature.column]) for feature in features]
    outputs = _network(graph, model, graph.add("Concat", *units, axis=0))
    _answer(graph, target, outputs)

    inputs = [helper.make_tensor_value_info(names[c], elements[c], ["rows"]) for c in elements]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "evod", inputs, graph.outputs, graph.constants),
        producer_name="evod",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    metadata: dict[str, Any] = {
        "columns": list(names),
        "labels": target.labels,
        "target": target.column,
    }
    if tests:
        metadata["self_test"] = [test._asdict() for test in tests]
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in metadata.items()})
    return bytes(proto.SerializeToString())


def _feature(graph: _Graph, feature: Feature, column: str) -> str:
    """One input of the network, `[1, row]`."""
    if feature.kind == "category":
        value = graph.add("RegexFullMatch", column, pattern=_pattern(feature))
    elif feature.kind == "missing":
        value = graph.add("IsNaN", column)
    else:
        value = _squashed(graph, feature, column) if feature.knee else column
        value = _in_cycle(graph, feature, column) if feature.period else value
        value = graph.add("Sub", value, np.array(feature.center, np.float64))
        value = graph.add("Div", value, np.array(feature.scale, np.float64))
        value = graph.add("Clip", value, np.array(-CLIP), np.array(CLIP))
        value = graph.add("Where", graph.add("IsNaN", column), np.array(0.0), value)
    value = graph.add("Cast", value, to=TensorProto.FLOAT)
    return graph.add("Unsqueeze", value, np.array([0], np.int64))


def _squashed(graph: _Graph, feature: Feature, column: str) -> str:
    distance = graph.add("Sub", column, np.array(feature.origin, np.float64))
    distance = graph.add("Div", distance, np.array(feature.knee, np.float64))
    size = graph.add("Add", graph.add("Abs", distance), np.array(1.0))
    size = graph.add("Sub", graph.add("Pow", size, np.array(1 / 8)), np.array(1.0))
    return graph.add("Mul", graph.add("Sign", distance), size)


def _in_cycle(graph: _Graph, feature: Feature, column: str) -> str:
    period = np.array(feature.period, np.float64)
    days = graph.add("Sub", column, np.array(feature.origin, np.float64))
    cycles = graph.add("Floor", graph.add("Div", days, period))
    return graph.add("Sub", days, graph.add("Mul", cycles, period))


def _pattern(feature: Feature) -> str:
    """Matches its level within white space. RE2's own case folding would go beyond ASCII."""
    letters = [
        f"[{c}{c.upper()}]" if "a" <= c <= "z" and not feature.keep_case else f"\\x{{{ord(c):x}}}"
        for c in feature.level
    ]
    return f"[[:space:]]*{''.join(letters)}[[:space:]]*"


def _network(graph: _Graph, model: Model, values: str) -> str:
    """`[row, output]`, from the bias and the inputs, `[unit, row]`. For a table, net inputs."""
    network, layers = model.network, model.layers()
    if model.preprocessing.target.kind != "patterns":
        layers[-1] = layers[-1]._replace(activation="linear")
    places = {unit: place for place, unit in enumerate(range(BIAS, network.inputs))}

    def gather(units: list[int]) -> str:
        return graph.add("Gather", values, np.array([places[unit] for unit in units], np.int64))

    for layer in layers:
        weights = np.column_stack([layer.biases, layer.weights])
        net = graph.add("MatMul", weights, gather([BIAS, *layer.sources]))
        result = graph.add(_OPERATORS[layer.activation], net)
        values = graph.add("Concat", values, result, axis=0)
        places |= {unit: place for place, unit in enumerate(layer.units, len(places))}
    return graph.add("Transpose", gather(sorted(places)[-network.outputs :]))


def _answer(graph: _Graph, target: Target, outputs: str) -> None:
    if target.kind == "patterns":
        graph.output("prediction", outputs, TensorProto.FLOAT, len(target.labels))
    elif target.kind == "regression":
        value = graph.add("Squeeze", outputs, np.array([1], np.int64))
        value = graph.add("Cast", value, to=TensorProto.DOUBLE)
        value = graph.add("Mul", value, np.array(target.scale, np.float64))
        value = graph.add("Add", value, np.array(target.center, np.float64))
        for operator, end in ("Max", target.low), ("Min", target.high):
            value = value if end is None else graph.add(operator, value, np.array(end, np.float64))
        graph.output("prediction", value, TensorProto.DOUBLE)
    else:
        leaning = graph.add("Add", outputs, np.array(target.leans or 0, np.float32))
        logits = graph.add("Mul", outputs, np.array(target.sharpness, np.float32))
        logits = graph.add("Add", logits, np.array(target.shifts or 0, np.float32))
        if target.kind == "binary":  # The first label's is 0.
            second = np.array([0, 1], np.float32)
            leaning, logits = graph.add("Mul", leaning, second), graph.add("Mul", logits, second)
        best = graph.add("ArgMax", leaning, axis=1, keepdims=0)
        outputs = graph.add("Softmax", logits, axis=1)
        label = graph.add("Gather", np.array(target.labels, object), best)
        graph.output("prediction", label, TensorProto.STRING)
        graph.output("probabilities", outputs, TensorProto.FLOAT, len(target.labels))
