"""Read and write the JSON document around a model: its format, version and checksum."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec

from glassnet import limits
from glassnet.errors import InputError
from glassnet.files import replacing
from glassnet.model.file.consistency import check_state
from glassnet.model.file.conversion import from_stored, to_stored
from glassnet.model.file.migrations import VERSION, migrate
from glassnet.model.state import ModelState

FORMAT = "glassnet model"


def write(state: ModelState, path: str | os.PathLike[str]) -> None:
    body = to_stored(state)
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
        state = from_stored(migrate(document.get("model"), version))
        check_state(state)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}. Restore a copy, or fit again") from None
    return state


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
