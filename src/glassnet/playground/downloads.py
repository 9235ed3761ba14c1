"""What a user takes home: a model as a file, and the Python that repeats a run."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np

from glassnet import datasets
from glassnet.exporters import export
from glassnet.model import Model
from glassnet.playground.configuration import Configuration
from glassnet.playground.features import PLAIN, EncodedData
from glassnet.playground.learner import GradientStep, Learner, LogEntry, TrainCall


def model_file(model: Model, suffix: str) -> dict[str, object]:
    """The name and bytes of the model file or of an export. C's two files come in one archive."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"model.{suffix}")
        if suffix == "json":
            model.save(path)
        else:
            export(model, path)
        if suffix == "c":
            with ZipFile(path := path.with_suffix(".zip"), "w") as archive:
                for name in ("model.c", "model.h"):
                    archive.write(path.with_name(name), name)
        return {"name": path.name, "content": path.read_bytes()}


def script(learner: Learner, config: Configuration) -> str:
    """A program that ends with the same weights as the learner, in `net`. It holds its data."""
    network, rows = learner.network, learner.data.dataset.training
    start = {"activation": network.activation, "output": network.output, "init": config.init}
    lines = [
        "import numpy as np",
        "",
        "import glassnet",
        "",
        *_data(learner.data),
        "",
        f"net = glassnet.Network({list(network.sizes)}, {_named(**start, seed=config.seed)})",
        *filter(None, (_statement(entry, rows) for entry in learner.log)),
        f"print(net.loss(X, y, {_named(loss=learner.settings['loss'])}))",
    ]
    return "\n".join(lines) + "\n"


def _data(data: EncodedData) -> Iterator[str]:
    dataset = data.dataset
    columns, names = (*dataset.inputs, dataset.target), [*PLAIN[: len(dataset.inputs)], "y"]
    values = dataset.values[: dataset.training]
    classics = {"sine()": datasets.sine(), "gate()": datasets.gate()}
    known = [
        call for call, rows in classics.items() if np.array_equal(values, np.column_stack(rows))
    ]
    if known:
        yield f"rows = np.column_stack(glassnet.datasets.{known[0]})"
    else:
        yield f"# The training rows: {', '.join(repr(column.name) for column in columns)}"
        for name, column in zip(names, columns, strict=True):
            if column.categories:
                yield f"# {name} is a place in {list(column.categories)!r}"
        listed = " ".join(f"[{','.join(map(repr, row))}]," for row in values.tolist())
        yield from ["rows = np.array([", textwrap.indent(textwrap.fill(listed, 92), "    "), "])"]
    yield f"{', '.join(names)} = rows.T"
    for name, (center, scale) in zip(names, data.scalings, strict=True):
        if (center, scale) != (0, 1):
            yield f"{name} = ({name} - {center!r}) / {scale!r}"
    if data.classes > 2:
        yield f"y = np.eye({data.classes})[y.astype(int)]"
    yield f"X = np.column_stack([{', '.join(feature.code for feature in data.network_inputs)}])"


def _statement(entry: LogEntry, rows: int) -> str:
    if isinstance(entry, TrainCall):
        then = f"[:{entry.rows}]" if entry.rows < rows else ""  # the rest were drawn later
        settings = _named(**entry.settings, epochs=entry.epochs)
        return f"glassnet.train(net, X{then}, y{then}, {settings})" if entry.epochs else ""
    if isinstance(entry, GradientStep):
        settings = _named(learning_rate=entry.learning_rate, loss=entry.loss)
        return f"net = glassnet.explain(net, X[{entry.row}], y[{entry.row}], {settings}).after"
    layer, source, neuron = entry.parameter
    if source is None:
        return f"net.biases[{layer}][{neuron}] = {entry.value!r}"
    return f"net.weights[{layer}][{source}, {neuron}] = {entry.value!r}"


def _named(**arguments: object) -> str:
    return ", ".join(
        f"{name}={json.dumps(value) if isinstance(value, str) else repr(value)}"
        for name, value in arguments.items()
    )
