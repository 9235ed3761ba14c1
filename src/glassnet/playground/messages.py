"""What the page may send. msgspec checks every field against these limits as it decodes."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from glassnet import limits

Index = Annotated[int, Meta(ge=0, le=limits.PLAYGROUND_ROWS)]
Epochs = Annotated[int, Meta(ge=0, le=limits.PLAYGROUND_EPOCHS)]
Coordinate = Annotated[float, Meta(ge=-1e3, le=1e3)]


class OpenAddress(Struct, tag="open"):
    address: str


class ChangeSettings(Struct, tag="change"):
    changes: dict[str, Any]
    restart: bool = False  # from the starting weights, even if the changes do not need it


class UploadFile(Struct, tag="upload"):
    """The file's bytes follow the request, after a line break."""

    name: str


class RereadFile(Struct, tag="reread"):
    """Read the table's file again with other options or, if `refused`, the file that failed."""

    options: dict[str, str]
    refused: bool = False


class AddPoint(Struct, tag="point"):
    x: Coordinate
    y: Coordinate
    label: Literal[0, 1]


class ClearDrawing(Struct, tag="clear"):
    pass


class TrainEpochs(Struct, tag="train"):
    epochs: Epochs
    until: Epochs


class ResetWeights(Struct, tag="reset"):
    pass


class SetWeight(Struct, tag="weight"):
    """Of the selected weight."""

    value: float


class TakeStep(Struct, tag="step"):
    """Take the step that the walk shows."""


class Undo(Struct, tag="undo"):
    pass


class Redo(Struct, tag="redo"):
    pass


class Inspect(Struct, tag="inspect"):
    """Change nothing but the selection."""


class DownloadModel(Struct, tag="download"):
    """Of the selected network or, if `fitted`, of the model that `fit` made of the table."""

    format: Literal["json", "c", "py", "js", "m", "html", "onnx", "fmu", "xlsx", "txt"]
    fitted: bool = False


class StartFit(Struct, tag="fit"):
    target: str
    task: Literal["", "regression", "classification"] = ""
    drop: tuple[str, ...] = ()


class CancelFit(Struct, tag="cancel_fit"):
    pass


class WatchFit(Struct, tag="watch_fit"):
    """Ask how far the fit has come."""


class WriteScript(Struct, tag="script"):
    pass


Action = (
    OpenAddress
    | ChangeSettings
    | UploadFile
    | RereadFile
    | AddPoint
    | ClearDrawing
    | TrainEpochs
    | ResetWeights
    | SetWeight
    | TakeStep
    | Undo
    | Redo
    | Inspect
    | DownloadModel
    | WriteScript
    | StartFit
    | CancelFit
    | WatchFit
)


class WeightIndex(Struct, frozen=True):
    layer: Index = 0
    source: Index | None = 0  # None for a bias
    neuron: Index = 0


class PageSelection(Struct, frozen=True):
    """What the page is looking at. The reply gives it back, fitted to the new state."""

    racer: Index = 0
    weight: WeightIndex = WeightIndex()
    walking: bool = False
    row: Index | None = None  # the walk's training point; None to have one chosen
    stage: Index = 0


class PageRequest(Struct):
    action: Action
    selection: PageSelection = PageSelection()
    # The page numbers each click, drag or spell of training. One gesture is one step of undo.
    gesture: int | None = None
