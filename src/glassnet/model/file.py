"""The model file: one JSON object. Reading it runs no code. docs/model-file.md has the format."""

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
from glassnet.model.consistency import check_state
from glassnet.model.state import ModelState
from glassnet.network import Network

FORMAT, VERSION = "glassnet model", 1


class _StoredNetwork(msgspec.Struct):
    sizes: tuple[int, ...]
    activation: str
    output: str
    parameters: list[float]


def write(state: ModelState, path: str | os.PathLike[str]) -> None:
    # Through text and back, so that the checksum is of exactly what a reader will find.
    body = msgspec.json.decode(msgspec.json.encode(state, enc_hook=_stored))
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(body), "model": body}
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.encode(document) + b"\n")


def read(path: str | os.PathLike[str]) -> ModelState:
    document = _document(Path(path))
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} is from a newer glassnet (format {version}, and this one reads up to "
            f"{VERSION}): upgrade glassnet to open it"
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError("it has no valid format version")
        state = msgspec.convert(document.get("model"), ModelState, dec_hook=_restored)
        check_state(state)
        if checksum(document["model"]) != document.get("checksum"):
            raise ValueError("it has been changed since it was saved")
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}. Restore a copy, or fit again") from None
    return state


def checksum(body: object) -> str:
    """The same however the file is spaced, its keys ordered or its numbers spelt."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _document(path: Path) -> dict[str, Any]:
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


def _stored(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, Network):
        raise NotImplementedError
    if not np.isfinite(value.parameters).all():
        raise InputError("a network with NaN or infinite weights cannot be saved")
    return _StoredNetwork(value.sizes, value.activation, value.output, value.parameters.tolist())


def _restored(_: type, value: object) -> Network:
    stored = msgspec.convert(value, _StoredNetwork)
    network = Network(stored.sizes, stored.activation, stored.output, init="zeros")
    network.parameters = stored.parameters
    return network
