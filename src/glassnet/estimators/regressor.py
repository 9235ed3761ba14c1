"""`MLPRegressor`: scikit-learn's interface to regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.estimators.base import BaseMLP, supports_partial_fit
from glassnet.estimators.docstring import with_shared_docstring
from glassnet.estimators.validation import checked_targets, target_names
from glassnet.model.model import state_of

_NO_ERROR_BARS = (
    "this estimator has no error bars. They are measured on held-out rows, so they need one whole "
    "call of fit on at least five rows, with no partial_fit, warm start or change of coefs_ after "
    "it. To keep one network's error bars in a pickle, read its model_ first"
)


@with_shared_docstring
@dataclass(repr=False, eq=False, kw_only=True)
class MLPRegressor(RegressorMixin, BaseMLP):  # type: ignore[misc]
    """A multilayer perceptron regressor, with scikit-learn's parameters and their meanings.

    $modes

    Parameters
    ----------
    $parameters
    loss : {"squared_error", "huber"}, default "squared_error"
        What is minimised. Unlike in scikit-learn 1.7 and later, it is given only by keyword, and
        cannot be "poisson".
    limits : dict, optional
        For a target, (low, high), which its predictions keep within. Automatic mode only.
    max_error : float, optional
        Find the smallest model whose worst held-out error is within this. Automatic mode only.

    Attributes
    ----------
    $attributes

    Notes
    -----
    $notes

    Examples
    --------
    >>> import numpy as np
    >>> from glassnet import MLPRegressor
    >>> X = np.linspace(0, 6, 50)[:, None]
    >>> model = MLPRegressor((8,), "tanh", solver="lm", random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    loss: str | None = None
    limits: Mapping[Any, tuple[float | None, float | None]] | None = None
    max_error: float | None = None

    _is_classifier = False

    @available_if(supports_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train for one more epoch, on these rows. The first call fixes the scaling."""
        self._fit(X, y, sample_weight, incremental=True)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the predictions and, if asked, the deviation of a new observation about each.

        In automatic mode the deviation is calibrated on held-out rows, and varies by row. For one
        network it is one figure a target: the RMS error under cross-validation, for which the
        first such call trains up to five more networks. It is refused after further training.
        """
        outputs = self._outputs(X)
        predicted = outputs[:, 0] if outputs.shape[1] == 1 else outputs
        if not return_std:
            return predicted
        if not state_of(model := self.model_).has("std"):
            raise InputError(_NO_ERROR_BARS)
        return predicted, np.concatenate([model.std(block) for block in self._blocks(X)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _encode_targets(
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

    def _output_activation(self) -> str:
        return "identity"
