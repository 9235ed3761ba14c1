"""`Model`: predictions in the user's own units and labels."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from msgspec import to_builtins
from msgspec.structs import astuple
from numpy.typing import NDArray

from glassnet.arrays import Floats, is_finite
from glassnet.columns.measurements import measured_slots
from glassnet.columns.raw import align_rows
from glassnet.columns.schema import Label
from glassnet.errors import InputError
from glassnet.model import file
from glassnet.model.contributions import explained_output, shapley_values
from glassnet.model.intervals import normal_width
from glassnet.model.notebook import summary_html
from glassnet.model.scores import figures_of, with_labels
from glassnet.model.sensitivity import find_interactions, permutation_importance
from glassnet.model.single_network import state_from_network
from glassnet.model.state import FittedConstant, FitTrace, HoldoutError, ModelState
from glassnet.model.summary import blank_notes, summary_text
from glassnet.network import Network
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import with_parameters
from glassnet.program.runner import Runner
from glassnet.tables.names import distinct_names, positions
from glassnet.vocabulary import flag, real_number, whole_number

_MOST_RUNNERS = 12  # each holds a copy of the weights, and every level of an interval has one
_IMPORTANCE_ROWS = 5_000
_LOGGER = logging.getLogger("glassnet")


class Model:
    """What `fit`, `load` and `Model.from_network` return.

    Every method takes X as `fit` does. A data frame's columns are found by name, and an array's
    by position.
    """

    def __init__(self, _state: ModelState, _trace: FitTrace | None = None) -> None:
        self._state, self._trace, self._logs_notes = _state, _trace, True
        self._runners: dict[object, Runner] = {}

    @classmethod
    def from_network(
        cls,
        network: Network,
        *,
        inputs: Sequence[str] | None = None,
        targets: Sequence[str] | None = None,
        classes: Sequence[Label] | None = None,
    ) -> "Model":
        """Wrap a copy of a network, with no scaling, so that it can be saved and exported.

        It predicts the network's outputs or, given `classes`, reads them as their probabilities.
        """
        return cls(state_from_network(network, inputs, targets, classes))

    @property
    def task(self) -> str:
        return self._state.schema.task

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self._state.schema.inputs]

    @property
    def targets(self) -> list[str]:
        return [column.name for column in self._state.schema.targets]

    @property
    def classes(self) -> list[Any] | None:
        """The labels, in the order of `predict_proba`; for several targets, a list for each."""
        if self.task == "regression":
            return None
        labels = [list(target.categories or ()) for target in self._state.schema.targets]
        return labels[0] if len(labels) == 1 else labels

    @property
    def networks(self) -> list[Network]:
        """Copies of the networks whose answers are blended. They work on encoded values."""
        return [self._state.member(index).network for index in range(len(self._state.members))]

    @property
    def constants(self) -> pd.DataFrame:
        """A formula's constants by name: `value`, `std_error`, and the 95% `low` and `high`.

        The last three are NaN for one that the rows cannot tell from others.
        """
        formula, columns = self._state.summary.formula, FittedConstant.__struct_fields__
        rows = list(map(astuple, formula.constants if formula else ()))
        return pd.DataFrame(rows, columns=list(columns)).set_index("name").astype(float)

    @property
    def notes(self) -> list[str]:
        """What `fit` left out of the data, filled in or found suspect."""
        return list(map(str, self._state.summary.notes))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return values or labels, shaped like the y that was fitted."""
        outputs = self._outputs(self._slots(X))
        if self.task == "regression":
            return self._like_y(outputs)
        likeliest = [shares.argmax(axis=1) for shares in self._probabilities(outputs)]
        return self._like_y(self._state.schema.labels(np.column_stack(likeliest)))

    def predict_proba(self, X: Any) -> Any:
        """Return (rows, classes); for several targets, a list of those."""
        if self.task == "regression":
            raise InputError("a regression has no probabilities: use predict, std or interval")
        probabilities = self._probabilities(self._outputs(self._slots(X)))
        return probabilities[0] if len(probabilities) == 1 else probabilities

    def std(self, X: Any, *, noise: bool = True) -> Floats:
        """The standard deviation of a new observation about the prediction.

        With `noise=False` it is that of the curve itself: of the prediction about the true mean.
        """
        return self._error_bars(X, noise, ("std",))[0]

    def interval(self, X: Any, level: float = 0.95, *, noise: bool = True) -> tuple[Floats, Floats]:
        """Return the low and high bounds that hold this share of new observations.

        With `noise=False` they hold the true mean that often.
        """
        level = real_number("level", level, positive=True, below=1)
        low, high = self._error_bars(X, noise, ("low", "high"), level)
        return low, high

    def jacobian(self, X: Any) -> Floats:
        """∂output/∂input, as (rows, outputs, numeric inputs), exact and in the user's units.

        A classifier's outputs are its probabilities. The slope along a missing value is 0.
        """
        slots, size = self._slots(X), self._state.program.results["outputs"].size
        (slopes,) = self._run(slots, ("jacobian",))
        numeric = [column.categories is None for column in self._state.schema.inputs]
        slopes = slopes.reshape(len(slots), size, len(numeric))
        return slopes if all(numeric) else slopes[:, :, numeric]

    def importance(self, X: Any, y: Any, *, seed: int = 0) -> Floats:
        """For each of `inputs`, how much R² falls, or the log loss rises, when it is shuffled.

        Inputs that are nearly the same are shuffled together, and share the result.
        """
        slots, actual = self._examples(X, y)
        random = np.random.default_rng(whole_number("seed", seed, 0))
        picked = random.permutation(len(slots))[:_IMPORTANCE_ROWS]
        picked = np.tile(picked, -(-_IMPORTANCE_ROWS // 5 // len(picked)))  # few rows: reshuffle
        slots, actual = slots[picked], actual[picked]
        # On a shuffled row that could never occur, an answer beyond any real one means nothing.
        usual, predict = self._outputs(slots), self._for_mixtures_of(slots)
        bounds = (usual.min(axis=0), usual.max(axis=0)) if self.task == "regression" else (0, 1)

        def loss(shuffled: Floats) -> float:
            scores = self._scores(predict(shuffled).clip(*bounds), actual, brief=True)
            return float(scores["log_loss"] if "log_loss" in scores else -(scores["r2"] or 0))

        return permutation_importance(slots, loss, random)

    def interactions(self, X: Any, *, target: str | None = None, seed: int = 0) -> pd.DataFrame:
        """The shares of the prediction's variance: each input's alone, and each pair's together.

        These are Sobol's indices. What is missing from a total of 1 is due to three or more inputs.
        If the inputs are correlated the shares are unreliable, and the logger "glassnet" warns.

        Parameters
        ----------
        X : as for `predict`
            The rows whose spread of each input is used, such as those that were fitted.
        target : str, optional
            One of several targets. By default their shares are averaged.
        seed : int, default 0
            Of the quasi-random sample.

        Returns
        -------
        pandas.DataFrame
            Inputs by inputs, and symmetric. Its diagonal has each input alone.

        Examples
        --------
        >>> import glassnet
        >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
        >>> model = glassnet.fit(X, X[:, 0] * X[:, 1], effort="low")
        >>> bool(model.interactions(X).loc["x1", "x2"] > 0.9)
        True
        """
        index = None if target is None else positions([str(target)], self.targets)[0]
        slots, seed = self._slots(X), whole_number("seed", seed, 0)
        shares, caveat = find_interactions(
            self._state, self._for_mixtures_of(slots), slots, index, seed
        )
        if caveat and self._logs_notes:
            _LOGGER.warning(caveat)
        table = pd.DataFrame(shares, self.inputs, self.inputs)
        table.attrs["caveat"] = caveat
        return table

    def contributions(
        self, X: Any, background: Any = None, *, target: Any = None, seed: int = 0
    ) -> pd.DataFrame:
        """Why each row's prediction differs from the average: its inputs' Shapley values.

        Parameters
        ----------
        X : as for `predict`
            The rows to explain.
        background : as for `predict`, optional
            The rows to compare with, such as those that were fitted. The default is X.
        target : str or label, optional
            One of several targets, or the class whose probability is explained. Of two classes,
            the default is the second.
        seed : int, default 0
            Beyond six inputs, the orders in which they are changed may be sampled.

        Returns
        -------
        pandas.DataFrame
            A column for each input, and ``baseline``, the background's mean prediction. Each row
            adds up to its prediction.

        Examples
        --------
        >>> import glassnet
        >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
        >>> model = glassnet.fit(X, 5 + 3 * X[:, 0] - X[:, 1], effort="low")
        >>> model.contributions([[0.5, 0.5]], [[0, 0]]).round(2)
            x1   x2  baseline
        0  1.5 -0.5       5.0
        """
        explained, slots = explained_output(self._state, target), self._slots(X)
        others = slots if background is None else self._slots(background)
        if not (len(slots) and len(others)):
            raise InputError("contributions needs at least one row, and one in the background")
        if background is None and len(slots) == 1 and self._logs_notes:
            _LOGGER.warning("one row differs in nothing from itself: give it a background")
        predict = self._for_mixtures_of(np.vstack([slots, others]))
        values = shapley_values(
            lambda rows: predict(rows)[:, explained.output],
            slots,
            others,
            explained.period,
            self._state.weight_count,
            np.random.default_rng(whole_number("seed", seed, 0)),
        )
        index = (
            X.index if isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(slots) else None
        )
        return pd.DataFrame(values, index, distinct_names([*self.inputs, "baseline"]))

    def score(self, X: Any, y: Any) -> dict[str, Any]:
        """Return `rows`, with `rmse` and `r2` or `accuracy` and `log_loss`, and `targets`.

        A classifier also has `roc_auc`, and the `precision` and `recall` of `rare_class`, the
        rarest in these rows. Each target is scored on the rows that have it. An angle's error is
        the shorter way round, and its R² is about the circular mean.
        """
        slots, actual = self._examples(X, y)
        return {"rows": len(slots), **self._scores(self._outputs(slots), actual)}

    def outside(self, X: Any) -> NDArray[np.bool_]:
        """For each row, whether any input lies outside the range that was trained on."""
        slots = self._state.schema.input_slots(X, copy=False)[0]
        ends = self._state.domain.ends()
        low, high = np.array([ends.get(k, (-np.inf, np.inf)) for k in range(slots.shape[1])]).T
        return np.asarray(((slots < low) | (slots > high)).any(axis=1))

    def unfamiliar(self, X: Any) -> NDArray[np.bool_]:
        """For each row, whether it is unlike the training rows, even if each input is in range.

        It is true wherever `outside` is, and at a new label, or a blank where training had none.
        """
        slots = self._state.schema.input_slots(X, copy=False, mark_unseen=True)[0]
        if not self._state.has("novelty") and self._logs_notes:
            _LOGGER.warning(
                "this model knows only each input's range, so unfamiliar combinations go "
                "unnoticed: fit it again with fit to find them"
            )
        return self._run(slots, ("unfamiliar",))[0][:, 0] > 0

    def describe(self) -> dict[str, Any]:
        """The facts of `print(model)`, as plain data."""
        summary, held_out = self._state.summary, self._state.summary.held_out

        labelled = partial(with_labels, targets=self._state.schema.targets)

        def described(error: HoldoutError) -> dict[str, Any]:
            return {"rows": error.rows, "method": error.method, **labelled(error.model)}

        return {
            "task": self.task,
            "inputs": self.inputs,
            "targets": self.targets,
            "classes": self.classes,
            "rows": summary.rows,
            "networks": len(self._state.members),
            "weights": self._state.weight_count,
            "chosen": list(summary.chosen),
            "held_out": held_out
            and {
                **described(held_out),
                "linear": labelled(held_out.linear),
                "constant": labelled(held_out.constant),
                **{name: described(other) for name, other in held_out.others.items()},
            },
            **({"formula": to_builtins(summary.formula)} if summary.formula else {}),
            "remarks": list(map(str, summary.remarks)),
            "notes": self.notes,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, whole or not at all."""
        file.write(self._state, path)

    def __str__(self) -> str:
        return summary_text(self._state)

    def __repr__(self) -> str:
        return f"<Model: {summary_text(self._state).splitlines()[0]}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_runners": {}}

    def _repr_html_(self) -> str:
        return summary_html(self._state)

    def _slots(self, X: Any) -> Floats:
        slots, notes = self._state.schema.input_slots(X, copy=False, mark_unseen=True)
        for note in [*notes, *blank_notes(self._state, slots)] if self._logs_notes else ():
            _LOGGER.warning(note)
        return slots

    def _examples(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """The slots of the rows that have a target."""
        slots, actual = self._slots(X), measured_slots(self._state.schema, align_rows(X, y, "y"))
        if len(slots) != len(actual):
            raise InputError(f"X has {len(slots):,} rows, but y has {len(actual):,}")
        known = ~np.isnan(actual).all(axis=1)
        if not known.any():
            raise InputError("no row has a target, so nothing can be scored")
        return slots[known], actual[known]

    def _run(self, slots: Floats, names: tuple[str, ...], level: float = 0.0) -> list[Floats]:
        """These results of the program, with intervals for this level."""
        if (runner := self._runners.get((names, level))) is None:
            program = self._state.program
            if names == ("jacobian",):
                runner = Runner([jacobian(program.results["outputs"], program.inputs)])
            else:
                program = with_parameters(program.select(*names), normal_width=normal_width(level))
                runner = Runner(list(program.results.values()))
            if len(self._runners) >= _MOST_RUNNERS:
                self._runners.clear()
            self._runners[names, level] = runner
        results = runner(slots)
        for result in results:
            # A plot or a shuffle makes up rows, at which a formula need have no value.
            if not (is_finite(result) or (self._state.summary.formula and not self._logs_notes)):
                row = slots[np.isfinite(result).all(axis=1).argmin()]
                shown = np.array2string(row, threshold=20, separator=", ", max_line_width=999)
                fault = (
                    "beyond what the formula can take"
                    if self._state.summary.formula
                    else "too extreme for this model"
                )
                raise InputError(f"the inputs {shown} are {fault}")
        return results

    def _outputs(self, slots: Floats) -> Floats:
        return self._run(slots, ("outputs",))[0]

    def _for_mixtures_of(self, slots: Floats) -> Callable[[Floats], Floats]:
        """Outputs at rows mixed from these. Where a formula has no value, their mean stands in."""
        if not self._state.summary.formula:
            return self._outputs
        mean, quiet = float(np.nanmean(self._outputs(slots))), without_notes(self)
        return lambda rows: np.nan_to_num(quiet._outputs(rows), nan=mean, posinf=mean, neginf=mean)

    def _probabilities(self, outputs: Floats) -> list[Floats]:
        return [outputs[:, place] for place in self._state.decoder.result_places]

    def _scores(self, outputs: Floats, actual: Floats, brief: bool = False) -> dict[str, Any]:
        targets, decoder = self._state.schema.targets, self._state.decoder
        return with_labels(figures_of(targets, decoder, actual, outputs, brief=brief), targets)

    def _error_bars(
        self, X: Any, noise: bool, names: tuple[str, ...], level: float = 0.0
    ) -> list[Floats]:
        require_error_bars(self._state)
        if not flag("noise", noise):
            if not self._state.has("curve_std"):
                raise InputError(
                    "this model cannot tell its own error from the noise: fit it again with fit"
                )
            names = tuple(f"curve_{name}" for name in names)
        return list(map(self._like_y, self._run(self._slots(X), names, level)))

    def _like_y(self, columns: NDArray[Any]) -> NDArray[Any]:
        return columns[:, 0] if self._state.schema.flat_target else columns


def require_error_bars(state: ModelState) -> None:
    if state.schema.task == "classification":
        raise InputError("a classifier has no error bars: use predict_proba")
    if not state.has("std"):
        raise InputError("this model wraps a bare network, so has no error bars: use fit")


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Its predictions are those of the model that was saved."""
    return Model(file.read(path))


def state_of(model: Model) -> ModelState:
    """The inside of a model, for the rest of the package."""
    if not isinstance(model, Model):
        hint = ": wrap it with Model.from_network" if isinstance(model, Network) else ""
        raise InputError(f"a Model is needed here, not {type(model).__name__}{hint}")
    return model._state


def without_notes(model: Model) -> Model:
    """The same model, silent about blanks: for code that has said so once, and predicts often."""
    quiet = Model(state_of(model), model._trace)
    quiet._logs_notes, quiet._runners = False, model._runners
    return quiet


def trace_of(model: Model) -> FitTrace | None:
    """None unless the model comes straight from `fit`."""
    return model._trace
