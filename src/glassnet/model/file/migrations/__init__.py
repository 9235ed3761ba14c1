"""Build the program that an older model file meant. Nothing outside here knows an older version."""

from typing import Any

import numpy as np

from glassnet.model.file.migrations.version_1 import as_version_2
from glassnet.model.file.migrations.version_2 import state_of_version_2
from glassnet.model.state import ModelState


def migrate(model: Any, version: int) -> ModelState:
    """From the value of the key `model`. Raises ValueError if its parts do not fit."""
    try:
        with np.errstate(all="ignore"):
            return state_of_version_2(as_version_2(model) if version == 1 else model)
    except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"its parts do not fit together ({error!r:.80})") from None
