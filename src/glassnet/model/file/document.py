"""Read and write the JSON document around a model: its format, version and checksum."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from glassnet import limits
from glassnet.errors import InputError
from glassnet.files import replacing
from glassnet.model.file.consistency import check_state
from glassnet.model.file.migrations import migrate
from glassnet.model.state import ModelState
from glassnet.program.graph import Affine, Program
from glassnet.program.storage import ProgramRecord, from_record, to_record

FORMAT, VERSION = "glassnet model", 3


def write(state: ModelState, path: str | os.PathLike[str]) -> None:
    layers = (value for value in state.program.values if isinstance(value, Affine))
    if not all(np.isfinite(np.append(layer.weights, layer.biases)).all() for layer in layers):
        raise InputError("a network with NaN or infinite weights cannot be saved")
    # Through text and back, so that the checksum is of exactly what a reader will find.
    body = msgspec.json.decode(msgspec.json.encode(state, enc_hook=_encode))
    _state_of(body, VERSION)  # a file that could not be opened must never replace one that can
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(body), "model": body}
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.encode(document) + b"\n")


def read(path: str | os.PathLike[str]) -> ModelState:
    document = _read_document(Path(path))
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} is from a newer glassnet (format {version}, and this one reads up to "
            f"{VERSION}): upgrade glassnet to open it"
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError("it has no valid format version")
        if checksum(document.get("model")) != document.get("checksum"):
            raise ValueError("it has been changed since it was saved")
        return _state_of(document.get("model"), version)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}. Restore a copy, or fit again") from None


def _state_of(body: Any, version: int) -> ModelState:
    if version < VERSION:  # by way of the current form, so that it meets the same checks
        body = msgspec.to_builtins(migrate(body, version), enc_hook=_encode)
    state = msgspec.convert(body, ModelState, dec_hook=_decode)
    check_state(state)
    return state


def _encode(value: object) -> object:
    if isinstance(value, Program):
        return to_record(value)
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"the model file cannot hold a {type(value).__name__}")


def _decode(_: type, stored: object) -> Program:
    return from_record(msgspec.convert(stored, ProgramRecord))


def checksum(body: object) -> str:
    """The same however the file is spaced, its keys ordered or its numbers spelt."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _read_document(path: Path) -> dict[str, Any]:
    try:
        if (size := path.stat().st_size) > limits.MODEL_FILE_BYTES:
            raise InputError(
                f"{path} has {size:,} bytes, and the limit for a model is "
                f"{limits.MODEL_FILE_BYTES:,}"
            )
        with path.open("rb") as file:  # a pipe or a device has no size to check
            document = msgspec.json.decode(file.read(size or limits.MODEL_FILE_BYTES))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{path} is not a glassnet model: it is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not a glassnet model: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a glassnet model: give a file that fit has saved")
    return document
