"""`MLPRegressor`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column
from glassnet.errors import InputError
from glassnet.estimators.base import Perceptron, can_learn_by_parts
from glassnet.estimators.validation import checked_targets, target_names


@dataclass(repr=False, eq=False, kw_only=True)
class MLPRegressor(RegressorMixin, Perceptron):  # type: ignore[misc]
    """A neural network regressor, with scikit-learn's arguments and their meanings.

    With no training arguments it is `glassnet.fit`, which `effort` and `n_jobs` go to. Given a
    solver, layer sizes or any other, it trains one network with scikit-learn's defaults for the
    rest, and offers `coefs_` and `intercepts_` in the user's units. It scales X and y unless
    `scale=False`. Either way the result is `model_`. docs/scikit-learn.md lists each difference.

    >>> X = np.linspace(0, 6, 50)[:, None]
    >>> model = MLPRegressor((8,), "tanh", solver="lm", random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    loss: str | None = None

    _labelled = False

    @available_if(can_learn_by_parts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train for one more epoch, on these rows. The first call fixes the scaling."""
        self._learn(X, y, sample_weight, incremental=True)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the predictions and, if asked, the deviation of a new observation about each."""
        outputs = self._outputs(X)
        predicted = outputs[:, 0] if outputs.shape[1] == 1 else outputs
        if not return_std:
            return predicted
        model = self.model_
        return predicted, np.concatenate([model.std(block) for block in self._blocks(X)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _encode(
        self, y: Any, weights: Floats | None, rows: int, first: bool, classes: ArrayLike | None
    ) -> tuple[Floats, Floats | None]:
        targets = checked_targets(self, y, rows, np.float64).reshape(rows, -1)
        if first:
            self.n_outputs_ = targets.shape[1]
            self._target_names = target_names(y, self.n_outputs_)
        elif targets.shape[1] != self.n_outputs_:
            raise InputError(f"y has {targets.shape[1]} columns, but had {self.n_outputs_} before")
        return targets, weights

    def _target_columns(self) -> tuple[Column, ...]:
        return tuple(map(Column, self._target_names))

    def _output(self) -> str:
        return "identity"
