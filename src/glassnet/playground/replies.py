"""A state as the page needs it. Only what differs from the state that it already has is sent."""

from typing import Any

from msgspec.structs import replace

from glassnet import limits, vocabulary
from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.playground.configuration import FEATURES, GENERATED, Configuration
from glassnet.playground.data import generated
from glassnet.playground.learner import Learner
from glassnet.playground.lessons import LESSONS
from glassnet.playground.messages import PageSelection, WeightIndex
from glassnet.playground.plotting import describe_data
from glassnet.playground.state import State, unused_options
from glassnet.playground.walk import stage_count, walk_stage
from glassnet.teaching.trace import ParameterIndex

Reply = dict[str, Any]


def greeting() -> Reply:
    """What the page offers, which never changes."""
    return {
        "activations": vocabulary.ACTIVATIONS,
        "features": FEATURES,
        "inits": vocabulary.INITS,
        "solvers": vocabulary.SOLVERS,
        "unused": {solver: unused_options(solver) for solver in vocabulary.SOLVERS},
        "limits": {
            "layers": limits.PLAYGROUND_LAYERS,
            "width": limits.PLAYGROUND_WIDTH,
            "epochs": limits.PLAYGROUND_EPOCHS,
            "upload": limits.PLAYGROUND_UPLOAD_BYTES,
        },
        "previews": {
            name: generated(Configuration(name, test=0)).values.tolist() for name in GENERATED
        },
        "lessons": {name: lesson.describe() for name, lesson in LESSONS.items()},
    }


def state_reply(state: State, shown: State | None, selection: PageSelection) -> Reply:
    """`shown` is the state of the last reply."""
    reply: Reply = {}
    if not shown or (state.config, state.table) != (shown.config, shown.table):
        reply["settings"], reply["address"] = state.config, state.address
    if not shown or state.table is not shown.table:
        reply["table"] = state.table and state.table.describe()
    if not shown or state.data is not shown.data:
        reply["data"] = describe_data(state.data)
    if shown and state.data is not shown.data:
        selection = replace(selection, row=None, stage=0)
    earlier = dict(enumerate(shown.learners if shown else ()))
    reply["frames"] = [
        _frame(state, learner, earlier.get(racer)) for racer, learner in enumerate(state.learners)
    ]
    reply["selection"] = selection = fitted_selection(state, selection)
    reply["walk"] = _walk(state, selection) if selection.walking else None
    return reply


def fitted_selection(state: State, selection: PageSelection) -> PageSelection:
    """Replace whatever the state does not have, such as a weight of a layer that is gone."""
    racer = min(selection.racer, len(state.learners) - 1)
    learner, X = state.learners[racer], state.data.training[0]
    weight = selection.weight if _has(learner.network, selection.weight) else WeightIndex()
    if not (selection.walking and len(X)):
        return PageSelection(racer, weight)
    row = selection.row
    if row is None or row >= len(X):
        row = int(X.all(axis=1).argmax())  # an input of 0 has gradients of 0, which teach little
    taken = learner.has_just_stepped(row)
    stage = selection.stage if selection.stage < stage_count(learner.network) + taken else 0
    return PageSelection(racer, weight, True, row, stage)


def parameter_of(weight: WeightIndex) -> ParameterIndex:
    return ParameterIndex(weight.layer, weight.source, weight.neuron)


def _has(network: Network, weight: WeightIndex) -> bool:
    sizes = network.sizes[weight.layer :]
    return len(sizes) > 1 and (weight.source or 0) < sizes[0] and weight.neuron < sizes[1]


def _frame(state: State, learner: Learner, shown: Learner | None) -> Reply:
    """One learner. Of its loss curve, the page keeps the first `curve_kept` points."""
    kept = len(shown.curve) if shown and learner.curve[: len(shown.curve)] == shown.curve else 0
    training, test = learner.losses
    return {
        "solver": learner.settings["solver"],
        "epoch": learner.epoch,
        "ending": learner.ending,
        "safe_rate": learner.safe_rate,
        "rolled_back": learner.rolled_back,
        "training_loss": training,
        "test_loss": test,
        "curve_kept": kept,
        "curve": learner.curve[kept:],
        "weights": [layer.tolist() for layer in learner.network.weights],
        "biases": [layer.tolist() for layer in learner.network.biases],
        **state.grid.activations(learner.network),
    }


def _walk(state: State, selection: PageSelection) -> Reply:
    learner, (_, rate) = state.learners[selection.racer], state.config.racers[selection.racer]
    count = stage_count(learner.network)
    try:
        taken = learner.last_step if selection.stage == count else None
        trace = taken or learner.trace(selection.row or 0, rate)
    except InputError:
        return {"stages": count, "overflows": True}
    return {"stages": count, **walk_stage(trace, selection.stage, parameter_of(selection.weight))}
