"""Undo and redo, as an immutable pair of stacks of earlier and later states."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from glassnet import limits
from glassnet.errors import InputError
from glassnet.playground.state import State


class Revision(NamedTuple):
    state: State
    change: str  # in words: what lies between this state and its neighbour nearer the present


@dataclass(frozen=True)
class UndoHistory:
    """The present state, with those that undo and redo lead to."""

    present: State
    past: tuple[Revision, ...] = ()
    future: tuple[Revision, ...] = ()

    def after(self, state: State, change: str, merge: bool) -> "UndoHistory":
        """Move on to a new state. With `merge`, it is undone together with the change before."""
        if state is self.present:
            return self
        if merge and self.past:
            return replace(self, present=state, future=())
        past = (*self.past, Revision(self.present.without_memory(), change))
        return UndoHistory(state, past[-limits.PLAYGROUND_UNDO :])

    def undone(self) -> "UndoHistory":
        if not self.past:
            raise InputError("there is nothing to undo")
        state, change = self.past[-1]
        left = Revision(self.present.without_memory(), change)
        return UndoHistory(state, self.past[:-1], (*self.future, left))

    def redone(self) -> "UndoHistory":
        if not self.future:
            raise InputError("there is nothing to redo")
        state, change = self.future[-1]
        left = Revision(self.present.without_memory(), change)
        return UndoHistory(state, (*self.past, left), self.future[:-1])
