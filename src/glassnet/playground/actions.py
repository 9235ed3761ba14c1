"""What each of the page's actions does to the state."""

from collections.abc import Mapping

from msgspec.structs import replace

from glassnet.errors import InputError
from glassnet.playground import messages
from glassnet.playground import state as states
from glassnet.playground.address import Address, read_address
from glassnet.playground.configuration import DRAWINGS, checked, preset, with_data
from glassnet.playground.features import PLAIN
from glassnet.playground.lessons import CLOSED
from glassnet.playground.messages import PageSelection
from glassnet.playground.replies import parameter_of
from glassnet.playground.state import State
from glassnet.playground.table import UserTable
from glassnet.playground.table_file import TableFile, in_page_words
from glassnet.tables.names import listed

_LARGEST_WEIGHT = 1_000_000
_SETTING_WORDS = {
    "alpha": "L2 penalty",
    "batch_size": "batch size",
    "data_seed": "sample",
    "epochs": "pause",
    "hidden": "layers",
    "hide": "hidden controls",
    "init": "start",
    "l1": "L1 penalty",
    "learning_rate": "learning rate",
    "rival_rate": "learning rate",
    "sharp": "edges",
    "show_test": "points shown",
    "test": "test share",
}


class FileRefusedError(InputError):
    """A file that cannot be used as it was read, though other options may help."""

    def __init__(self, message: str, file: TableFile) -> None:
        super().__init__(message)
        self.file = file


def open_address(
    text: str, now: State | None, table: UserTable | None
) -> tuple[State, Address | None, str]:
    """The address's state, the address itself if it must wait for a table, and any complaint."""
    config, reading, faults = read_address(text, "table" if table else "sine")
    if now:  # an address holds one drawing at most
        others = (name for data, name in DRAWINGS.items() if data != config.data)
        config = replace(config, **{name: getattr(now.config, name) for name in others})
    if not config.features:
        config = replace(config, features=preset(config.data).features)
        faults.append("features cannot be empty")
    awaiting, named = None, [*config.inputs, *filter(None, [config.target])]
    if config.data == "table" and table:
        if reading and reading != table.file.reading:
            try:
                table = UserTable(table.file.read_as(reading))
            except InputError as error:
                faults.append(in_page_words(str(error)))
        usable = table.with_columns(config)
        if named and usable != config:
            faults.append(f"{table.file.name} cannot give the columns {listed(named)}")
        config = usable
    elif config.data == "table":
        awaiting, config = Address(config, reading, []), now.config if now else preset("sine")
    state = now if now and awaiting else states.new_state(config, table)
    if state.config.features != config.features:
        faults.append(f"features cannot be {listed(config.features)} with these inputs")
    complaint = f"Part of the address was left out: {'; '.join(faults)}. " if faults else ""
    if awaiting:
        columns = f" with the columns {listed(named)}" if named else ""
        complaint += f"Drop a table{columns} on the page: the address needs one."
    return state, awaiting, complaint.strip()


def open_file(
    state: State, file: TableFile, changes: Mapping[str, str], awaiting: Address | None
) -> State:
    """Train on a file, read with these changes of its options, and as any waiting address says."""
    config = awaiting.config if awaiting else with_data(state.config, "table")
    try:
        file = file.with_options(changes)
        table = UserTable(file)
        config = table.with_columns(config)
    except InputError as error:
        raise FileRefusedError(str(error), file) from None
    if not awaiting and config.inputs != state.config.inputs:
        config = replace(config, features=PLAIN)
    drawings = {name: getattr(state.config, name) for name in DRAWINGS.values()}
    return states.new_state(replace(config, **drawings), table)


def apply_action(
    state: State, action: messages.Action, selection: PageSelection
) -> tuple[State, str]:
    """The state after an action, and the action in words, for undo."""
    config, racer = state.config, selection.racer
    match action:
        case messages.ChangeSettings(changes, restart):
            changes = checked(changes)
            if "data" in changes:
                config = with_data(config, changes["data"])
            elif config.lesson == CLOSED:
                config = replace(config, lesson="")
            config = replace(config, **changes)
            if changes.get("data") == "table" and state.table:
                config = state.table.with_columns(config)
            state = states.reconfigured(state, config)
            words = f"the change of {', '.join(_SETTING_WORDS.get(name, name) for name in changes)}"
            return states.reset(state) if restart else state, words
        case messages.AddPoint(x, y, label):
            return states.with_new_point(state, x, y, label), "the drawing"
        case messages.ClearDrawing() if config.points:
            return states.reconfigured(state, config.with_points(())), "clearing the drawing"
        case messages.TrainEpochs(epochs, until):
            return states.trained(state, epochs, until), "the training"
        case messages.ResetWeights() if any(learner.log for learner in state.learners):
            return states.reset(state), "the reset"
        case messages.SetWeight(value):
            parameter = parameter_of(selection.weight)
            if abs(value) > _LARGEST_WEIGHT:
                raise InputError(
                    f"a weight can be set from −{_LARGEST_WEIGHT:,} to {_LARGEST_WEIGHT:,}"
                )
            state = states.changed_by_hand(
                state, racer, lambda learner: learner.with_weight(parameter, value)
            )
            return state, f"the change of {parameter}"
        case messages.TakeStep():
            states.require_points(state)
            row, (_, rate) = selection.row or 0, config.racers[racer]
            state = states.changed_by_hand(
                state, racer, lambda learner: learner.with_step(row, rate)
            )
            return state, "the step"
    return state, ""
