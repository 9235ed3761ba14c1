"""The results file: a CSV that grows as networks finish. docs/sweeps.md has the format."""

import hashlib
import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from glassnet.arrays import Ints
from glassnet.errors import InputError
from glassnet.files import replacing
from glassnet.sweeps.grid import ParameterGrid
from glassnet.sweeps.results import SweepResults, shape_text
from glassnet.sweeps.trainer import OUTCOME, REASONS

VERSION = 1
_BLOCK_ROWS = 50_000


class ResultsFile:
    """Opening it adds to `results` whatever an earlier run of the same sweep has finished."""

    def __init__(
        self, path: str | os.PathLike[str], grid: ParameterGrid, results: SweepResults
    ) -> None:
        self._path, self._results = Path(path), results
        self._sweep_id = f"v{VERSION}-{_fingerprint(grid, results)}"
        try:
            content = self._path.read_bytes() if self._path.is_file() else b""
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if content.strip():
            self._load(content)
        self.rewrite()

    def append(self, numbers: Ints) -> None:
        if self._path.is_file():  # a device or a pipe gets the finished table alone
            with self._path.open("ab") as file:
                file.write(self._lines(numbers))

    def rewrite(self, finished: bool = False) -> None:
        """Write the finished rows anew, in order, and without any line that was cut short."""
        if not finished and (self._path.is_char_device() or self._path.is_fifo()):
            return
        numbers = np.flatnonzero(self._results.done)
        with replacing(self._path) as draft, draft.open("wb") as file:
            for first in range(0, max(len(numbers), 1), _BLOCK_ROWS):
                file.write(self._lines(numbers[first : first + _BLOCK_ROWS], header=first == 0))

    def _rows(self, numbers: Ints) -> pd.DataFrame:
        table = self._results.table(numbers)
        return table.assign(
            hidden=table["hidden"].map(shape_text), network=numbers, sweep=self._sweep_id
        )

    def _lines(self, numbers: Ints, header: bool = False) -> bytes:
        return self._rows(numbers).to_csv(header=header, index=False, lineterminator="\n").encode()

    def _load(self, content: bytes) -> None:
        table = self._parsed(content[: content.rfind(b"\n") + 1] or content)
        other_ids = set(table["sweep"].astype(str)) - {self._sweep_id}
        versions = [
            int(match[1]) for sweep_id in other_ids if (match := re.match(r"v(\d{1,9})-", sweep_id))
        ]
        if max(versions, default=0) > VERSION:
            raise self._refusal("is from a newer glassnet", "upgrade glassnet")
        if len(versions) < len(other_ids):
            raise self._refusal("is damaged: a row has lost its last column", "mend it")
        if other_ids or list(table) != list(self._rows(np.arange(0))):
            raise self._refusal("holds a sweep of other data or settings", "give the same ones")
        try:
            numbers, outcomes = self._outcomes(table)
        except ValueError as error:
            raise self._refusal(f"is damaged ({error})", "mend it") from None
        self._results.add(numbers, outcomes)

    def _parsed(self, content: bytes) -> pd.DataFrame:
        try:
            table = pd.read_csv(io.BytesIO(content), dtype=object)  # Python parses exactly
        except ValueError:
            table = pd.DataFrame()
        if "sweep" not in table:
            raise self._refusal("is not a results file as sweep writes them", "move it")
        return table

    def _outcomes(self, table: pd.DataFrame) -> tuple[Ints, np.ndarray]:
        table["stop_reason"] = [REASONS.index(reason) for reason in table["stop_reason"]]
        outcomes, numbers = np.zeros(len(table), OUTCOME), table["network"].astype(int).to_numpy()
        for name in set(OUTCOME.names or ()) & set(table):
            outcomes[name] = table[name].astype(OUTCOME[name])
            if np.isnan(outcomes[name]).any():
                raise ValueError(f"a row has no {name}")
        if not ((numbers >= 0) & (numbers < len(self._results.done))).all():
            raise ValueError("a network's number is not in this sweep")
        return numbers, outcomes

    def _refusal(self, fault: str, remedy: str) -> InputError:
        return InputError(f"{self._path} {fault}: {remedy}, or write to another file")


def _fingerprint(grid: ParameterGrid, results: SweepResults) -> str:
    """Stored files depend on this, so a setting added later must count only when it is given."""
    data = results.data
    share = data.validation if isinstance(data.validation, float) else None
    digest = hashlib.sha256(json.dumps([data.digest, data.scale, share]).encode())
    digest.update(grid.seeds.astype("<i8").tobytes())
    for config in grid.configs:
        digest.update(json.dumps([config.sizes, config.as_arguments()], sort_keys=True).encode())
    return digest.hexdigest()[:16]
