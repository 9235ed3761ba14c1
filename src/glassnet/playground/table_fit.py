"""The real `fit` on the user's whole table, on a thread of its own, with its two pages."""

import logging
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import Any

from msgspec.structs import replace

from glassnet import limits
from glassnet.errors import GlassnetError, InputError
from glassnet.exporters import export
from glassnet.fitting import fit
from glassnet.model.model import Model, state_of
from glassnet.model.summary import summary_text
from glassnet.notes import Note, worded_for_command_line
from glassnet.playground.messages import StartFit
from glassnet.playground.table import UserTable
from glassnet.playground.table_file import in_page_words
from glassnet.tables.names import listed, prediction_columns

_RUNNING = Lock()  # a fit takes every core, so the tabs take turns
_FIT_SHARE = 0.9  # of the bar; the pages get the rest


class _CancelledError(Exception):
    pass


@dataclass(frozen=True)
class FittedModel:
    table: UserTable
    request: StartFit
    model: Model
    pages: dict[str, bytes]  # by file name
    summary: str
    notes: list[str]
    key: str  # in the pages' addresses, which must not be guessed


@dataclass
class _Job:
    table: UserTable
    request: StartFit
    progress: tuple[float, str] | None = (0.0, "starting")  # None once it is over
    problem: str = ""

    def report(self, fraction: float, stage: str) -> None:
        if self.problem:
            raise _CancelledError
        self.progress = fraction, stage


class TableFits:
    """A tab's latest fit, and the models that it has. Undo and redo leave them alone."""

    def __init__(self) -> None:
        self._job: _Job | None = None
        self._models: tuple[FittedModel, ...] = ()  # the newest first

    def start(self, table: UserTable | None, request: StartFit) -> None:
        if table is None:
            raise InputError("drop a table on the page first")
        if request.target not in table.contents.frame:
            raise InputError(f"{table.file.name} has no column {request.target!r}")
        self.cancel()
        self._job = _Job(table, request)
        Thread(target=self._run, args=[self._job], daemon=True).start()

    def cancel(self) -> None:
        """The thread ends when it next reports its progress."""
        if self._job and self._job.progress:
            self._job.problem = "The fit was cancelled."

    def describe(self, table: UserTable | None) -> dict[str, Any]:
        """What the page shows. A model appears only beside the very table that it came from."""
        job = self._job if self._job and self._job.table is table else None
        progress = job.progress if job and not job.problem else None  # first, or a model is missed
        fitted = self._fitted(table)
        return {
            "request": job.request if job else fitted and fitted.request,
            "progress": progress,
            "problem": job.problem if job else "",
            "model": fitted
            and {
                "summary": fitted.summary,
                "notes": fitted.notes,
                "pages": {name: f"fits/{fitted.key}/{name}" for name in fitted.pages},
            },
        }

    def model_of(self, table: UserTable | None) -> Model:
        if fitted := self._fitted(table):
            return fitted.model
        raise InputError("fit a model to this table first")

    def page(self, key: str, name: str) -> bytes | None:
        return next((fitted.pages.get(name) for fitted in self._models if fitted.key == key), None)

    def _fitted(self, table: UserTable | None) -> FittedModel | None:
        return next((fitted for fitted in self._models if fitted.table is table), None)

    def _run(self, job: _Job) -> None:
        try:
            while not _RUNNING.acquire(timeout=0.1):
                job.report(0, "waiting for another fit to end")
            try:
                with worded_for_command_line():  # as the report is
                    fitted = _fit_table(job.table, job.request, job.report)
            finally:
                _RUNNING.release()
            self._models = (fitted, *self._models)[: limits.PLAYGROUND_MODELS]
        except _CancelledError:
            pass
        except GlassnetError as error:
            job.problem = f"It cannot be fitted: {in_page_words(str(error))}"
        except Exception as error:  # or the page would wait for ever
            logging.getLogger("glassnet").exception("the fit failed")
            job.problem = f"The fit failed: {error!r}"
        job.progress = None


def _fit_table(
    table: UserTable, request: StartFit, report: Callable[[float, str], None]
) -> FittedModel:
    """What `glassnet fit --report` and `glassnet export` would do."""
    from glassnet.report import Provenance, command_line, write_report  # matplotlib is slow to load

    file, contents, target = table.file, table.contents, request.target
    frame, task = contents.frame, request.task or None
    earlier = prediction_columns([target], list(frame.columns))
    dropped = [name for name in frame if name in (*request.drop, *earlier) and name != target]
    X, y = frame.drop(columns=[target, *dropped]), frame[target]
    model = fit(
        X,
        y,
        task=task,
        missing=file.missing,
        progress=lambda fraction, stage: report(_FIT_SHARE * fraction, stage),
    )
    notes = [f"left out {listed(earlier, 3)} as earlier predictions"] if earlier else []
    flags = {"target": target, "task": task, "drop": tuple(dropped), "missing": file.missing}
    provenance = Provenance(
        file.name,
        command_line(file.name, flags | asdict(file.options)),
        contents.how,
        contents.notes,
        dict.fromkeys(dropped, "dropped"),
    )
    writers: dict[str, Callable[[Path], object]] = {
        "report.html": lambda path: write_report(path, model, X, y, provenance),
        "what-if.html": lambda path: export(model, path),
    }
    pages = {}
    with TemporaryDirectory() as folder:
        for name, write in writers.items():
            report(_FIT_SHARE, f"writing {name}")
            try:
                write(path := Path(folder, name))
                pages[name] = path.read_bytes()
            except GlassnetError as error:  # the model is still worth having
                notes.append(f"there is no {name}: {error}")
    report(1, "done")
    state = state_of(model)
    remarks, on_data = (
        tuple(map(_for_page, kind)) for kind in (state.summary.remarks, state.summary.notes)
    )
    state = replace(state, summary=replace(state.summary, remarks=remarks, notes=on_data))
    notes += [note.text for note in on_data if not note.is_warning]  # the summary has the rest
    return FittedModel(
        table, request, model, pages, summary_text(state), notes, secrets.token_urlsafe()
    )


def _for_page(note: Note) -> Note:
    """With its advice only if the page has a field for it."""
    advice = in_page_words(note.command_line)
    return Note(note.text + ("" if "--" in advice else advice), note.is_warning)
