"""One tab's conversation: each request is carried out whole or not at all. It knows no HTTP.

Training happens only within a request, so a tab that is closed or hidden costs no time.
"""

from threading import Lock

import msgspec
import numpy as np
from msgspec.structs import replace

from glassnet.errors import GlassnetError, InputError
from glassnet.notes import worded_for_command_line
from glassnet.playground import messages
from glassnet.playground.actions import FileRefusedError, apply_action, open_address, open_file
from glassnet.playground.address import Address
from glassnet.playground.downloads import model_file, script
from glassnet.playground.messages import PageRequest
from glassnet.playground.replies import Reply, fitted_selection, state_reply
from glassnet.playground.state import State
from glassnet.playground.table import UserTable
from glassnet.playground.table_file import TableFile, in_page_words
from glassnet.playground.table_fit import TableFits
from glassnet.playground.undo import UndoHistory
from glassnet.playground.walk import stage_count


class Session:
    """The undo history of one tab, and what its page has been told."""

    def __init__(self, table: UserTable | None = None) -> None:
        self.fits = TableFits()
        self._first_table = table
        self._history: UndoHistory | None = None
        self._shown: State | None = None
        self._gesture = -1  # the latest that has changed the state
        self._awaiting_table: Address | None = None
        self._refused_file: TableFile | None = None
        self._lock = Lock()  # a reloaded page may ask before the old one has its answer

    def reconnect(self) -> None:
        """A new page takes over. It has been told nothing, and counts gestures from the start."""
        with self._lock:
            self._shown, self._gesture = None, -1

    def answer(self, message: str | bytes) -> bytes:
        """Take a request in JSON, which a file's bytes may follow after a line break."""
        head, _, content = (message.encode() if isinstance(message, str) else message).partition(
            b"\n"
        )
        # Weights on their way to infinity are still shown. Flags become the page's fields.
        with self._lock, np.errstate(all="ignore"), worded_for_command_line():
            try:
                reply = self._carry_out(msgspec.json.decode(head, type=PageRequest), content)
            except msgspec.DecodeError as error:
                reply = {"error": f"the request is not valid: {error}"}
            except GlassnetError as error:
                reply = {"error": in_page_words(str(error))}
                if isinstance(error, FileRefusedError) and error.file.content:
                    self._refused_file = error.file
                    reply["file"] = {"name": error.file.name, "form": error.file.form({})}
        return msgspec.json.encode(reply)

    def _carry_out(self, request: PageRequest, content: bytes) -> Reply:
        """Work out the new history and the reply first. Only the last lines keep anything."""
        action, history, awaiting = request.action, self._history, self._awaiting_table
        selection, complaint = request.selection, ""
        if isinstance(action, messages.OpenAddress):
            state = history.state_at(action.address) if history else None
            if state is None:
                now = history.present if history else None
                table = now.table if now else self._first_table
                state, awaiting, complaint = open_address(action.address, now, table)
            history = (
                history.after(state, "the new address", False) if history else UndoHistory(state)
            )
        elif history is None:
            raise InputError("open an address first")
        else:
            state = history.present
            selection = fitted_selection(state, selection)
            learner = state.learners[selection.racer]
            match action:
                case messages.DownloadModel(suffix, fitted=True):
                    return {"download": model_file(self.fits.model_of(state.table), suffix)}
                case messages.DownloadModel(suffix):
                    return {"download": model_file(state.data.model(learner.network), suffix)}
                case messages.WriteScript():
                    return {"code": script(learner, state.config)}
                case messages.StartFit():
                    self.fits.start(state.table, action)
                case messages.CancelFit():
                    self.fits.cancel()
                case messages.WatchFit():
                    return {"fit": self.fits.describe(state.table)}
                case messages.Undo():
                    history = history.undone()
                case messages.Redo():
                    history = history.redone()
                case messages.UploadFile() | messages.RereadFile():
                    state = open_file(state, *self._file(state, action, content), awaiting)
                    history, awaiting = history.after(state, "reading the file", False), None
                case _:
                    state, change = apply_action(state, action, selection)
                    merge = request.gesture is not None and request.gesture <= self._gesture
                    history = history.after(state, change, merge)
            if isinstance(action, messages.TakeStep):
                selection = replace(selection, stage=stage_count(learner.network))
        reply = state_reply(history.present, self._shown, selection)
        reply["undo"] = history.past[-1].change if history.past else ""
        reply["redo"] = history.future[-1].change if history.future else ""
        reply["complaint"], reply["fit"] = complaint, self.fits.describe(history.present.table)
        if history is not self._history:
            self._gesture = max(self._gesture, request.gesture or 0)
        self._history, self._shown, self._awaiting_table = history, history.present, awaiting
        return reply

    def _file(
        self, state: State, action: messages.UploadFile | messages.RereadFile, content: bytes
    ) -> tuple[TableFile, dict[str, str]]:
        """The file that the action means, and the changes of its options."""
        if isinstance(action, messages.UploadFile):
            awaiting = self._awaiting_table
            return TableFile(action.name, content), awaiting.reading if awaiting else {}
        file = self._refused_file
        if not action.refused:
            file = state.table.file if state.table else None
        if file is None:
            raise InputError("drop a table on the page first")
        return file, action.options
