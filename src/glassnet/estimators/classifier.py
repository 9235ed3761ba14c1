"""`MLPClassifier`: scikit-learn's interface to classification."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, is_multilabel

from glassnet.arrays import Floats, row_weights
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.estimators.base import BaseMLP, supports_partial_fit
from glassnet.estimators.docstring import with_shared_docstring
from glassnet.estimators.validation import checked_targets, target_names
from glassnet.tables.names import listed


@with_shared_docstring
@dataclass(repr=False, eq=False, kw_only=True)
class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    """A multilayer perceptron classifier, with scikit-learn's parameters and their meanings.

    $modes

    y holds labels of any kind or, for several yes-or-no labels a row, a matrix of 0s and 1s.
    Automatic mode needs at least two classes.

    Parameters
    ----------
    $parameters
    class_weight : "balanced", dict or list of dict, optional
        How much each class counts, by label. "balanced" makes all count the same. For a matrix of
        labels, give a dict for each column.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    $attributes

    Notes
    -----
    $notes

    Examples
    --------
    >>> from glassnet import MLPClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> MLPClassifier(solver="lbfgs", random_state=0).fit(X, y).predict([[1, 0]]).tolist()
    ['differ']
    """

    class_weight: str | dict[Any, float] | list[dict[Any, float]] | None = None

    loss = "log_loss"  # not an argument
    _is_classifier = True

    @available_if(supports_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Train for one more epoch. The first call fixes the scaling, and must list `classes`."""
        if classes is None and "classes_" not in vars(self):
            raise InputError("classes must be passed on the first call to partial_fit")
        if self.class_weight == "balanced":
            raise InputError(
                "class_weight 'balanced' needs all rows at once: give partial_fit a dict"
            )
        known = vars(self).get("classes_")
        self._fit(X, y, sample_weight, True, known if classes is None else classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest label or, for several labels a row, a matrix of 0s and 1s."""
        probabilities = self.predict_proba(X)
        if self._multilabel():
            return (probabilities > 0.5).astype(np.int64)
        return np.asarray(np.asarray(self.classes_)[probabilities.argmax(axis=1)])

    def predict_proba(self, X: Any) -> Floats:
        """Return (rows, classes), in the order of `classes_`."""
        outputs = self._outputs(X)
        if len(self.classes_) == 1:
            return np.ones_like(outputs)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _encode_targets(
        self, y: Any, weights: Floats | None, rows: int, first: bool, classes: ArrayLike | None
    ) -> tuple[Floats, Floats | None]:
        labels = checked_targets(self, y, rows, dtype=None)
        check_classification_targets(labels)
        multilabel = labels.ndim == 2
        if multilabel and not is_multilabel(labels):
            raise InputError("a y with several columns must hold only 0 and 1: fit each by itself")
        listing = labels if classes is None else classes
        distinct = np.arange(labels.shape[1]) if multilabel else np.unique(listing)
        if first:
            self.classes_ = distinct
            self.n_outputs_ = len(distinct) if multilabel or len(distinct) > 2 else 1
            self.out_activation_ = "logistic" if multilabel else _default_output(len(distinct))
            self._target_names = target_names(y, len(distinct) if multilabel else 1)
        elif multilabel != self._multilabel() or not np.array_equal(distinct, self.classes_):
            raise InputError(
                f"the classes were {listed(self.classes_.tolist(), 10)}, and are now "
                f"{listed(distinct.tolist(), 10)}: training on needs the same classes"
            )
        matrix = labels > 0 if multilabel else labels[:, None] == self.classes_
        if not multilabel and (unknown := np.unique(labels[~matrix.any(axis=1)]).tolist()):
            raise InputError(f"y has classes not in classes_: {listed(unknown, 10)}")
        return matrix.astype(np.float64), self._with_class_weight(labels, matrix, weights)

    def _with_class_weight(
        self, labels: NDArray[Any], matrix: NDArray[np.bool_], weights: Floats | None
    ) -> Floats | None:
        """Multiply each row's weight by that of its class."""
        if self.class_weight is None:
            return weights
        weights = np.ones(len(labels)) if weights is None else weights
        if labels.ndim == 2:
            by_row = compute_sample_weight(self.class_weight, matrix.astype(np.int64))
        else:
            with np.errstate(divide="ignore"):  # a class whose rows all weigh nothing
                by_class = compute_class_weight(
                    self.class_weight, classes=self.classes_, y=labels, sample_weight=weights
                )
            by_row = np.where(weights > 0, by_class[matrix.argmax(axis=1)], 0)
        return row_weights(weights * by_row, len(labels))

    def _multilabel(self) -> bool:
        outputs = vars(self).get("n_outputs_") or np.size(self.intercepts_[-1])
        return bool(outputs > 1 and self._output_activation() == "logistic")

    def _target_columns(self) -> tuple[Column, ...]:
        if self._multilabel():
            return tuple(Column(name, (0, 1)) for name in self._target_names)
        labels = (_json_label(label) for label in self.classes_.tolist())
        return (Column(self._target_names[0], tuple(labels)),)

    def _output_activation(self) -> str:
        return str(vars(self).get("out_activation_") or _default_output(len(self.classes_)))


def _default_output(classes: int) -> str:
    return "softmax" if classes > 2 else "logistic"


def _json_label(label: Any) -> Any:
    """A label as a model file can hold it."""
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float) else str(label)
