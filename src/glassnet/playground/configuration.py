"""Every setting of the page: its default, its check, and the presets that come with some data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from glassnet import limits, vocabulary
from glassnet.errors import InputError
from glassnet.vocabulary import flag, one_of, real_number, whole_number

GENERATED = ("sine", "xor", "quadrants", "circle", "blobs", "spirals", "plane", "hills")
# Each kind of drawing, and the setting that holds its points.
DRAWINGS = {"drawn_classes": "class_points", "drawn_curve": "curve_points"}
FEATURES = ("x1", "x2", "x1x1", "x2x2", "x1x2", "sin1", "sin2")
CONTROL_GROUPS = ("data", "features", "layers", "design", "training", "weights", "walk")


class DrawnPoint(NamedTuple):
    x: float
    y: float
    label: int
    held_out: bool


class Configuration(Struct, frozen=True):
    """All that the page's controls set. The names are also the keys of the page's address."""

    data: str = "spirals"
    noise: float = 0.0
    test: float = 0.3  # the share of the rows that is held out
    data_seed: int = 0
    class_points: tuple[DrawnPoint, ...] = ()
    curve_points: tuple[DrawnPoint, ...] = ()
    inputs: tuple[str, ...] = ()  # with the next two, for a table
    target: str = ""
    task: str = ""  # empty to infer it from the target

    features: tuple[str, ...] = ("x1", "x2")
    hidden: tuple[int, ...] = (8, 8)
    activation: str = "tanh"
    init: str = "auto"
    loss: str = "log_loss"  # of a classifier
    seed: int = 0

    solver: str = "adam"
    rival: str = ""  # a second solver, to race against
    learning_rate: float = 0.01
    rival_rate: float = 0.01
    batch_size: int = 32
    shuffle: bool = True
    alpha: float = 0.0
    l1: float = 0.0

    epochs: int = 2000  # where to pause
    speed: str = "auto"  # or epochs a second
    sharp: bool = False
    show_test: bool = True
    hide: tuple[str, ...] = ()  # groups of controls
    lesson: str = ""

    @property
    def points(self) -> tuple[DrawnPoint, ...]:
        """Those of the drawing that is shown, if one is."""
        return getattr(self, DRAWINGS[self.data]) if self.data in DRAWINGS else ()

    def with_points(self, points: Sequence[DrawnPoint]) -> "Configuration":
        if len(points) > limits.PLAYGROUND_POINTS:
            raise InputError(f"a drawing can have {limits.PLAYGROUND_POINTS} points at most")
        return replace(self, **{DRAWINGS[self.data]: tuple(points)})

    @property
    def racers(self) -> list[tuple[str, float]]:
        """Each solver with its learning rate."""
        racers = [(self.solver, self.learning_rate), (self.rival, self.rival_rate)]
        return racers if self.rival else racers[:1]


_TEXTBOOK = Configuration(
    activation="logistic",
    init="uniform",
    loss="squared_error",
    solver="sgd",
    batch_size=1,
    shuffle=False,
)
_PRESETS = {
    "sine": replace(_TEXTBOOK, hidden=(5,), learning_rate=0.05, epochs=50_000),
    "xor": replace(_TEXTBOOK, hidden=(2,), learning_rate=0.5, epochs=5000, test=0.0),
}


def preset(data: str) -> Configuration:
    """The settings that this data starts with."""
    return replace(_PRESETS.get(data, Configuration()), data=data)


def with_data(config: Configuration, data: str) -> Configuration:
    """Switch the data. Sine and XOR bring their own network; among the rest it is kept.

    A lesson's set-up is often broken on purpose, so that is never kept.
    """
    keeps_network = data == config.data or _PRESETS.keys().isdisjoint([data, config.data])
    if keeps_network and not config.lesson:
        return replace(config, data=data)
    kept = (*DRAWINGS.values(), "inputs", "target", "task", "hide", "speed")
    return replace(preset(data), **{name: getattr(config, name) for name in kept})


def checked(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values in their proper form, or refuse the first bad one by its name."""
    return {
        name: _CHECKS[one_of("a setting", name, [*_CHECKS])](name, changes[name])
        for name in changes
    }


Check = Callable[[str, Any], Any]


def _number(most: float, positive: bool = False) -> Check:
    def check(name: str, value: object) -> float:
        if (number := real_number(name, value, positive=positive)) > most:
            raise InputError(f"{name} can be at most {most:,}, not {number:g}")
        return number

    return check


def _several(each: Check, most: int) -> Check:
    def check(name: str, values: object) -> tuple[Any, ...]:
        if not isinstance(values, list | tuple) or len(values) > most:
            raise InputError(f"{name} must be a list of at most {most}")
        return tuple(each(name, value) for value in values)

    return check


def _choice(choices: Sequence[str], optional: bool = False) -> Check:
    return lambda name, value: "" if optional and value == "" else one_of(name, value, choices)


def _text(_: str, value: object) -> str:
    return str(value)


def _speed(name: str, value: object) -> str:
    try:
        if value == "auto" or 0 < float(str(value)) <= 1e9:
            return str(value)
    except ValueError:
        pass
    raise InputError(f"{name} must be auto or a number of epochs a second, not {value!r}")


_CHECKS: dict[str, Check] = {
    "data": _choice((*GENERATED, *DRAWINGS, "table")),
    "noise": _number(1),
    "test": _number(0.9),
    "data_seed": partial(whole_number, least=0, most=2**53),  # JavaScript's exact integers
    "inputs": _several(_text, 2),
    "target": _text,
    "task": _choice(vocabulary.TASKS, optional=True),
    "features": _several(_choice(FEATURES), len(FEATURES)),
    "hidden": _several(
        partial(whole_number, most=limits.PLAYGROUND_WIDTH), limits.PLAYGROUND_LAYERS
    ),
    "activation": _choice(vocabulary.ACTIVATIONS),
    "init": _choice(vocabulary.INITS),
    "loss": _choice(("squared_error", "log_loss")),
    "seed": partial(whole_number, least=0, most=2**53),
    "solver": _choice(vocabulary.SOLVERS),
    "rival": _choice(vocabulary.SOLVERS, optional=True),
    "learning_rate": _number(1_000_000, positive=True),
    "rival_rate": _number(1_000_000, positive=True),
    "batch_size": partial(whole_number, most=2**53),
    "shuffle": flag,
    "alpha": real_number,
    "l1": real_number,
    "epochs": partial(whole_number, least=0, most=limits.PLAYGROUND_EPOCHS),
    "speed": _speed,
    "sharp": flag,
    "show_test": flag,
    "hide": _several(_choice(CONTROL_GROUPS), len(CONTROL_GROUPS)),
    "lesson": _text,
}
