"""Undo and redo, as an immutable pair of stacks of earlier and later states."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from glassnet import limits
from glassnet.errors import InputError
from glassnet.playground.state import State


class Revision(NamedTuple):
    state: State
    change: str  # in words: what lies between this state and its neighbour nearer the present
    only_config: bool = False  # such as the speed, which leaves the data and the learners alone

    def exchanged(self, present: State) -> tuple[State, "Revision"]:
        """The state that this leads to, and the revision that leads back."""
        # Training may have gone on since the change, and owes nothing to it.
        state = replace(present, config=self.state.config) if self.only_config else self.state
        return state, self._replace(state=present.without_memory())


@dataclass(frozen=True)
class UndoHistory:
    """The present state, with those that undo and redo lead to."""

    present: State
    past: tuple[Revision, ...] = ()
    future: tuple[Revision, ...] = ()

    def after(self, state: State, change: str, merge: bool) -> "UndoHistory":
        """Move on to a new state. With `merge`, it is undone together with the change before."""
        before = self.present
        if state is before:
            return self
        if merge and self.past and (state.config is before.config or not self.past[-1].only_config):
            return replace(self, present=state, future=())
        only_config = state.data is before.data and state.learners == before.learners
        past = (*self.past, Revision(before.without_memory(), change, only_config))
        return UndoHistory(state, past[-limits.PLAYGROUND_UNDO :])

    def undone(self) -> "UndoHistory":
        if not self.past:
            raise InputError("there is nothing to undo")
        state, left = self.past[-1].exchanged(self.present)
        return UndoHistory(state, self.past[:-1], (*self.future, left))

    def redone(self) -> "UndoHistory":
        if not self.future:
            raise InputError("there is nothing to redo")
        state, left = self.future[-1].exchanged(self.present)
        return UndoHistory(state, (*self.past, left), self.future[:-1])

    def state_at(self, address: str) -> State | None:
        """The latest state of this table that had this address, so that Back finds its weights."""
        states = (self.present, *(revision.state for revision in reversed(self.past)))
        same_table = (state for state in states if state.table is self.present.table)
        return next((state for state in same_table if state.address == address), None)
