"""One tab's state, and the answer to each of its requests. Nothing here knows HTTP.

Training happens only within a request, so a tab that is closed or hidden costs no time.
"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import msgspec
import numpy as np

from glassnet import limits, vocabulary
from glassnet.errors import GlassnetError, InputError
from glassnet.exporters import export
from glassnet.model import Model
from glassnet.network import Network
from glassnet.playground import messages, rows
from glassnet.playground.runner import Runner
from glassnet.playground.scene import Scene
from glassnet.playground.script import script
from glassnet.playground.table import OwnTable
from glassnet.playground.walk import walk
from glassnet.solvers.settings import checked_settings, incompatibility
from glassnet.tables.options import Options
from glassnet.tables.table import open_table
from glassnet.teaching.trace import ParameterIndex, trace_step

Reply = dict[str, Any]

_PACE = ("learning_rate", "batch_size", "shuffle", "alpha")


class Session:
    def __init__(self, table: OwnTable | None = None) -> None:
        self._table, self._new_table = table, False
        self._setup: messages.Configure | None = None
        self._runners: list[Runner] = []

    def greeting(self) -> bytes:
        return msgspec.json.encode(
            {
                "activations": vocabulary.ACTIVATIONS,
                "inits": vocabulary.INITS,
                "solvers": vocabulary.SOLVERS,
                "unused": {solver: _unused(solver) for solver in vocabulary.SOLVERS},
                "limits": {
                    "layers": limits.PLAYGROUND_LAYERS,
                    "width": limits.PLAYGROUND_WIDTH,
                    "points": limits.PLAYGROUND_POINTS,
                    "epochs": limits.PLAYGROUND_EPOCHS,
                    "upload": limits.PLAYGROUND_UPLOAD_BYTES,
                },
                "previews": {
                    name: rows.built_in(name, 0, 0).values.tolist() for name in rows.BUILT_IN
                },
                "table": self._table and self._table.choices(),
            }
        )

    def answer(self, message: str | bytes) -> bytes:
        """Text is a request, and bytes are a table. A refused request changes nothing."""
        try:
            if isinstance(message, bytes):
                reply = self._upload(message)
            else:
                with np.errstate(all="ignore"):  # weights on their way to infinity are still shown
                    reply = self._reply(msgspec.json.decode(message, type=messages.Request))
        except msgspec.DecodeError as error:
            reply = {"error": f"a setting is not valid: {error}"}
        except GlassnetError as error:
            reply = {"error": str(error)}
        return msgspec.json.encode(reply)

    def _upload(self, content: bytes) -> Reply:
        self._table, self._new_table = OwnTable(open_table(io.BytesIO(content), Options())), True
        return self._table.choices()

    def _reply(self, request: messages.Request) -> Reply:
        if isinstance(request, messages.Configure):
            return self._configure(request)
        if self._setup is None:
            raise InputError("choose the data and the network first")
        setup, first = self._setup, self._runners[0]
        match request:
            case messages.Reset():
                self._runners = _runners(first.scene, setup)
            case messages.Advance(epochs, until):
                _check_row(first.scene, 0)
                for runner in self._runners:
                    runner.advance(min(epochs, until - runner.epoch))
            case messages.Edit(where, value):
                # Before the start, a rival shares the edit, and so still has the same start.
                for runner in self._runners[: 1 if first.epoch else None]:
                    runner.edit(_place(where, first.network), value)
            case messages.Apply(row):
                first.step(_check_row(first.scene, row), setup.pace.learning_rate)
            case messages.Explain(row, where):
                x, y = (part[_check_row(first.scene, row)] for part in first.scene.training)
                rate, loss = setup.pace.learning_rate, first.settings["loss"]
                return walk(
                    trace_step(first.network, x, y, rate, loss), _place(where, first.network)
                )
            case messages.Download(kind):
                return _file(first.scene.model(first.network), kind)
            case messages.Script():
                return {"code": script(first, setup.design)}
        return {"frames": [runner.frame() for runner in self._runners]}

    def _configure(self, setup: messages.Configure) -> Reply:
        before, scene = None if self._new_table else self._setup, None
        if before and (before.sample, before.design) == (setup.sample, setup.design):
            wanted = _settings(self._runners[0].scene, setup)
            for runner, settings in zip(self._runners, wanted, strict=True):
                runner.change(settings)
        else:
            scene = Scene(self._rows(setup.sample), setup.design.features)
            self._runners = _runners(scene, setup)
        self._setup, self._new_table = setup, False
        frames = [runner.frame() for runner in self._runners]
        return {"scene": scene and scene.described(), "frames": frames}

    def _rows(self, sample: messages.Sample) -> rows.Rows:
        name = vocabulary.one_of("data", sample.data, (*rows.BUILT_IN, *rows.DRAWN, "table"))
        if name in rows.BUILT_IN:
            return rows.built_in(name, sample.noise, sample.test)
        if name in rows.DRAWN:
            return rows.drawn(sample)
        if self._table is None:
            raise InputError("drop a table on the page first")
        return self._table.rows(sample)


def _runners(scene: Scene, setup: messages.Configure) -> list[Runner]:
    design = setup.design
    sizes = [len(scene.names), *design.hidden, scene.training[1].shape[1]]
    start = Network(sizes, design.activation, scene.output, design.init, design.seed)
    return [Runner(scene, start.copy(), settings) for settings in _settings(scene, setup)]


def _settings(scene: Scene, setup: messages.Configure) -> list[dict[str, Any]]:
    """Checked settings for the solver and, in a race, for its rival."""
    design, pace = setup.design, setup.pace
    loss = design.loss if scene.classes else "squared_error"
    entrants = [(design.solver, pace.learning_rate), (design.rival, pace.rival_rate)]
    found = []
    for solver, rate in entrants[: 2 if design.rival else 1]:
        given = {name: getattr(pace, name) for name in _PACE} | {"learning_rate": rate}
        usable = {name: given[name] for name in _PACE if name not in _unused(solver)}
        found.append(
            checked_settings({"solver": solver, "loss": loss, **usable, "seed": design.seed})
        )
    return found


def _unused(solver: str) -> list[str]:
    return [name for name in _PACE if incompatibility(solver, {name: None})]


def _check_row(scene: Scene, row: int) -> int:
    if not scene.rows.training:
        raise InputError("there are no points yet: click in the picture to add some")
    if row >= scene.rows.training:
        raise InputError(f"there are only {scene.rows.training} training points")
    return row


def _place(where: messages.Where, network: Network) -> ParameterIndex:
    place, sizes = (
        ParameterIndex(where.layer, where.source, where.neuron),
        network.sizes[where.layer :],
    )
    if len(sizes) < 2 or (place.source or 0) >= sizes[0] or place.neuron >= sizes[1]:
        raise InputError(f"the network has no {place}")
    return place


def _file(model: Model, kind: str) -> Reply:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"model.{kind}")
        if kind == "json":
            model.save(path)
        else:
            export(model, path)
        if kind == "c":
            with ZipFile(path := path.with_suffix(".zip"), "w") as archive:
                for name in ("model.c", "model.h"):
                    archive.write(path.with_name(name), name)
        return {"name": path.name, "content": path.read_bytes()}
