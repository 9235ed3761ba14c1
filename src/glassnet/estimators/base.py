"""The base estimator: the shared parameters, and the choice between the two ways to fit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from glassnet.arrays import Examples, Floats, row_weights
from glassnet.columns.schema import Column, Schema
from glassnet.errors import InputError
from glassnet.estimators.automatic import FittedEnsemble, fit_automatically
from glassnet.estimators.hyperparameters import (
    Hyperparameters,
    checked_hyperparameters,
    given_hyperparameters,
)
from glassnet.estimators.one_network import FittedNetwork, initialize_like_sklearn
from glassnet.estimators.scaling import ScaledNetwork, network_of, unscaled
from glassnet.estimators.validation import (
    by_position,
    checked_inputs,
    column_names,
    dense,
    dense_blocks,
    warn_if_reordered,
)
from glassnet.model import Model
from glassnet.model.model import state_of
from glassnet.network import Network
from glassnet.solvers.settings import DESCENT
from glassnet.vocabulary import flag

_ONE_NETWORK_ATTRIBUTES = ("coefs_", "intercepts_", "n_layers_", "t_")
_AUTOMATIC_PARAMETERS = ("max_weights", "max_error", "log", "monotonic", "limits", "periods")


def supports_partial_fit(estimator: "BaseMLP") -> bool:
    """The test for `available_if`: only the minibatch solvers offer `partial_fit`."""
    if estimator.solver not in (None, *DESCENT):
        raise AttributeError(f"partial_fit needs solver 'sgd' or 'adam', not {estimator.solver!r}")
    return True


@dataclass(repr=False, eq=False)
class BaseMLP(BaseEstimator, ABC):  # type: ignore[misc]
    """The base of both estimators. None means "not given": `Hyperparameters` has the defaults."""

    hidden_layer_sizes: Sequence[int] | int | None = None
    activation: str | None = None
    _: KW_ONLY
    solver: str | None = None
    alpha: float | None = None
    batch_size: int | str | None = None
    learning_rate: str | None = None
    learning_rate_init: float | None = None
    power_t: float | None = None
    max_iter: int | None = None
    shuffle: bool | None = None
    random_state: int | np.random.RandomState | None = None
    tol: float | None = None
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float | None = None
    nesterovs_momentum: bool | None = None
    early_stopping: bool | None = None
    validation_fraction: float | None = None
    beta_1: float | None = None
    beta_2: float | None = None
    epsilon: float | None = None
    n_iter_no_change: float | None = None
    max_fun: int | None = None
    scale: bool = True
    effort: str | None = None
    n_jobs: int | None = None
    max_weights: int | None = None
    log: Sequence[str | int] | str | bool | None = None
    monotonic: Mapping[Any, int] | None = None
    periods: Mapping[Any, float] | None = None

    _is_classifier: ClassVar[bool]

    @abstractmethod
    def _encode_targets(
        self, y: Any, weights: Floats | None, rows: int, first: bool, classes: ArrayLike | None
    ) -> tuple[Floats, Floats | None]:
        """Return y as a matrix, and the rows' weights. If `first`, learn what the targets are."""

    @abstractmethod
    def _target_columns(self) -> tuple[Column, ...]: ...

    @abstractmethod
    def _output_activation(self) -> str:
        """The activation of the last layer."""

    # Under metadata routing, groups are for the splitter unless `set_fit_request` asks for them.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn from scratch or, under `warm_start`, go on from the present weights.

        `sample_weight` says how much each row counts. In automatic mode that is not the same as
        repeating rows, which would change the folds.

        `groups` and `time` say how automatic mode holds rows out, as for `glassnet.fit`. Like y,
        they are paired with the rows of X by position.
        """
        before = dict(vars(self))
        try:
            if not (flag("warm_start", self.warm_start) and "coefs_" in before):
                self._reset()
            self._fit(X, y, sample_weight, incremental=False, groups=groups, time=time)
        except BaseException:
            self.__dict__ = before  # a failed fit leaves the earlier one usable
            raise
        return self

    @property
    def model_(self) -> Model:
        """The result as a `Model`, to print, save or export.

        A one-network regressor measures its error bars now, by training up to five more networks.
        """
        check_is_fitted(self)
        if isinstance(fitted := self._fitted, FittedEnsemble):
            return fitted.model
        if fitted is None:
            raise AttributeError("model_ needs a call of fit or partial_fit")
        names = column_names(getattr(self, "feature_names_in_", ()), "x", self.n_features_in_)
        targets = self._target_columns()
        schema = Schema(tuple(map(Column, names)), targets, tuple(names), (), len(targets) == 1)
        return fitted.as_model(self._current_network(), schema)

    def __getattr__(self, name: str) -> Any:
        if name in _ONE_NETWORK_ATTRIBUTES and isinstance(self._fitted, FittedEnsemble):
            raise AttributeError(
                f"{name} belongs to one network, and with no training arguments several are "
                "blended: give hidden_layer_sizes or a solver, or look at model_.networks"
            )
        return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None or "coefs_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._is_automatic()
        return tags

    @property
    def _fitted(self) -> FittedEnsemble | FittedNetwork | None:
        return vars(self).get("_result")

    def _is_automatic(self) -> bool:
        """Whether `fit` leaves the choice of networks to `glassnet.fit`."""
        return not (self.warm_start or given_hyperparameters(vars(self)))

    def _reset(self) -> None:
        """Delete every fitted attribute."""
        for name in list(vars(self)):
            if name == "_result" or (name.endswith("_") and not name.startswith("_")):
                delattr(self, name)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None,
        incremental: bool,
        classes: ArrayLike | None = None,
        **row_roles: Any,
    ) -> None:
        """Check the data, then fine-tune the ensemble, fit a new one, or train one network."""
        params = checked_hyperparameters(given_hyperparameters(vars(self)), self._is_classifier)
        if incremental and params.early_stopping:
            raise InputError("partial_fit does not support early_stopping=True")
        flag("scale", self.scale)
        fitted, first = self._fitted, self._fitted is None
        automatic = isinstance(fitted, FittedEnsemble) or (self._is_automatic() and not incremental)
        settings = {name: vars(self).get(name) for name in _AUTOMATIC_PARAMETERS}
        settings |= {name: by_position(value) for name, value in row_roles.items()}
        settings = {name: value for name, value in settings.items() if value is not None}
        if settings and not automatic:
            cause = next(iter(given_hyperparameters(vars(self))), "warm_start")
            raise InputError(
                f"{next(iter(settings))} is for automatic mode, but "
                f"{'partial_fit' if incremental else cause} trains one network: leave one of them "
                "out, or call glassnet.fit, which takes a network's settings too"
            )
        if incremental and self.monotonic:
            raise InputError("partial_fit could not keep the model monotonic: call fit again")
        warn_if_reordered(X, y)
        X = dense(self._checked_inputs(X, first, automatic))
        weights = None if sample_weight is None else _weights(sample_weight, len(X))
        targets, weights = self._encode_targets(y, weights, len(X), first, classes)
        if isinstance(fitted, FittedEnsemble):
            loss = fitted.fine_tune(X, targets, weights)
            self._extend_loss_curve([params.loss_factor * loss])
        elif automatic:
            losses = self._fit_automatically(X, targets, weights, settings).losses
            self._extend_loss_curve([params.loss_factor * loss for loss in losses])
        else:
            # Of two classes, the network gives only the second's probability.
            outputs = targets[:, -self.n_outputs_ :]
            self._train((X, outputs, weights), params, incremental)

    def _fit_automatically(
        self, X: Any, targets: Floats, weights: Floats | None, settings: dict[str, Any]
    ) -> FittedEnsemble:
        seed: Any = self.random_state
        if seed is not None and not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        common = {"seed": seed, "scale": self.scale, "effort": self.effort, "n_jobs": self.n_jobs}
        given = settings | {name: value for name, value in common.items() if value is not None}
        fitted = fit_automatically(X, targets, weights, self._target_columns(), **given)
        self._result: FittedEnsemble | FittedNetwork = fitted
        if self.verbose:
            print(fitted.model)
        return fitted

    def _train(self, examples: Examples, params: Hyperparameters, incremental: bool) -> None:
        """Train the one network further, and update the fitted attributes."""
        fitted = self._fitted
        if isinstance(fitted, FittedNetwork):
            fitted.scaled = self._current_network()
        else:
            fitted = self._initial_network(examples, params)
        network = fitted.scaled.network
        wanted = (params.hidden_layer_sizes, params.activation)
        present = (network.sizes[1:-1], network.activation)
        for name, new, old in zip(
            ("hidden_layer_sizes", "activation"), wanted, present, strict=True
        ):
            if vars(self)[name] is not None and new != old:
                raise InputError(f"{name} is {new}, but the network being trained on has {old}")
        monitor, rows = fitted.train(examples, params, incremental, bool(self.verbose))
        self._result = fitted
        self.coefs_, self.intercepts_ = fitted.scaled.in_user_units()
        self.n_layers_ = len(network.sizes)
        self.t_: int = vars(self).get("t_", 0) + rows * len(monitor.losses)
        self._extend_loss_curve(monitor.losses)
        if params.uses_validation:
            self.validation_scores_: list[float] | None = [
                *(self.validation_scores_ or ()),
                *monitor.scores,
            ]
            self.best_validation_score_: float | None = monitor.stopping.best
            self.best_loss_: float | None = None

    def _initial_network(self, examples: Examples, params: Hyperparameters) -> FittedNetwork:
        """Build a scaled network with random weights, or with `coefs_` if that was set by hand."""
        X, y, weights = examples
        sizes = [X.shape[1], *params.hidden_layer_sizes, y.shape[1]]
        network = Network(sizes, params.activation, self._output_activation(), init="zeros")
        random = check_random_state(self.random_state)
        initialize_like_sklearn(network, random)
        if self.scale:
            scaled = ScaledNetwork.standardized(
                network, X, None if self._is_classifier else y, weights
            )
        else:
            scaled = ScaledNetwork(network, unscaled(sizes[0]), unscaled(sizes[-1]))
        if set_by_hand := "coefs_" in vars(self):
            scaled = scaled.around(self._current_network().network)
        return FittedNetwork(scaled, random, X.dtype.name, untrained=not set_by_hand)

    def _extend_loss_curve(self, losses: list[float]) -> None:
        attributes = self.__dict__
        attributes.setdefault("loss_curve_", []).extend(losses)
        attributes.setdefault("validation_scores_", None)
        attributes.setdefault("best_validation_score_", None)
        self.n_iter_, self.loss_ = len(losses), losses[-1]
        self.out_activation_ = self._output_activation()
        best = attributes.get("best_loss_")
        self.best_loss_ = min(*losses, np.inf if best is None else best)

    def _current_network(self) -> ScaledNetwork:
        """The network that was trained or, if `coefs_` has been set by hand, what it now holds."""
        fitted = self._fitted
        if isinstance(fitted, FittedNetwork):
            if fitted.scaled.has_layers(self.coefs_, self.intercepts_):
                return fitted.scaled
            activation = fitted.scaled.network.activation
            plain = network_of(self.coefs_, self.intercepts_, activation, self._output_activation())
            return fitted.scaled.around(plain)
        activation = self.activation or Hyperparameters.activation
        plain = network_of(self.coefs_, self.intercepts_, activation, self._output_activation())
        return ScaledNetwork(plain, unscaled(plain.sizes[0]), unscaled(plain.sizes[-1]))

    def _checked_inputs(self, X: Any, first: bool, automatic: bool) -> Any:
        """Validate X. In automatic mode a data frame is left for `glassnet.fit` to read."""
        fitted = self._fitted
        columns = state_of(fitted.model).schema.inputs if isinstance(fitted, FittedEnsemble) else ()
        if automatic and (hasattr(X, "columns") or any(column.categories for column in columns)):
            return validate_data(self, X, reset=first, skip_check_array=True)
        return checked_inputs(self, X, first, gaps=automatic)

    def _blocks(self, X: Any) -> Any:
        """Check X, and cut it into parts that a model or a network can take."""
        check_is_fitted(self)
        X = self._checked_inputs(X, first=False, automatic=isinstance(self._fitted, FittedEnsemble))
        return dense_blocks(X)

    def _outputs(self, X: Any) -> Floats:
        """Return (rows, outputs)."""
        blocks, fitted = self._blocks(X), self._fitted
        answer = (
            fitted.outputs
            if isinstance(fitted, FittedEnsemble)
            else self._current_network().predict
        )
        return np.concatenate([answer(block) for block in blocks])


def _weights(sample_weight: ArrayLike, rows: int) -> Floats:
    """Check `sample_weight`, which scikit-learn allows to be a single number."""
    one_number = isinstance(sample_weight, int | float | np.number)
    return row_weights(np.full(rows, sample_weight) if one_number else sample_weight, rows)
