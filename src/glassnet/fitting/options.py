"""What the caller of `fit` has set, and the checks on it."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from glassnet import limits, vocabulary
from glassnet.errors import InputError
from glassnet.fitting.base_model import BaseModel
from glassnet.fitting.config import Widths
from glassnet.fitting.equation import Equation
from glassnet.fitting.prior_knowledge import PriorKnowledge
from glassnet.parallel import checked_jobs
from glassnet.solvers.settings import TRAINING, checked_settings, incompatibility
from glassnet.vocabulary import checked_hidden, one_of, real_number, whole_number


@dataclass(frozen=True)
class FitOptions:
    """What the caller of `fit` has set. None leaves the choice to the recipe."""

    effort: str
    networks: int | None
    max_weights: int | None
    scale: bool
    n_jobs: int
    seed: int
    hidden: Widths | None
    activation: str | None
    output: str | None
    init: str | None
    loss: str | None
    training: dict[str, Any]  # the other settings of `train` that were given
    max_error: float | None = None
    knowledge: PriorKnowledge = field(default_factory=PriorKnowledge)
    equation: Equation | None = None
    formula_alone: bool = False
    base: BaseModel | None = None

    @property
    def may_transform(self) -> bool:
        """False if the caller wants a plain line, or the columns as they are."""
        return self.scale and self.hidden != () and self.output is None

    @property
    def leaves_design_free(self) -> bool:
        given = self.networks, self.activation, self.output, self.init, self.training
        return self.scale and self.hidden is None and not any(given)

    @property
    def solvers(self) -> list[str]:
        """Those that can use every setting given."""
        named = [self.training["solver"]] if "solver" in self.training else vocabulary.SOLVERS
        return [solver for solver in named if not incompatibility(solver, self.training)]

    @property
    def max_network_weights(self) -> int:
        return (self.max_weights or limits.WEIGHTS) // (self.networks or 1)


def checked_options(**given: Any) -> FitOptions:
    """Check those of `fit`'s arguments that are not data."""

    def name(setting: str, choices: tuple[str, ...]) -> str | None:
        return None if given.get(setting) is None else one_of(setting, given[setting], choices)

    def count(setting: str, most: int = 2**62) -> int | None:
        value = given.get(setting)
        return None if value is None else whole_number(setting, value, 1, most)

    settings = checked_settings({name: given.get(name) for name in (*TRAINING, "seed")})
    scale, init = given.get("scale"), name("init", vocabulary.INITS)
    tolerance = given.get("max_error")
    if scale not in (None, True, False):
        raise InputError(f"scale must be True or False, not {scale!r}")
    has_formula = given.get("formula") is not None
    formula_alone = (
        has_formula and isinstance(given.get("networks"), Integral) and not given["networks"]
    )
    options = FitOptions(
        effort=name("effort", vocabulary.EFFORTS) or "normal",
        networks=None if formula_alone else count("networks", limits.NETWORKS),
        formula_alone=formula_alone,
        max_weights=count("max_weights"),
        scale=scale is None or bool(scale),
        n_jobs=checked_jobs(given.get("n_jobs")),
        seed=settings.pop("seed", 0),
        hidden=checked_hidden(given.get("hidden")),
        activation=name("activation", vocabulary.ACTIVATIONS),
        output=name("output", vocabulary.OUTPUTS),
        init=None if init == "auto" else init,
        loss=settings.pop("loss", None),
        training=settings,
        max_error=None if tolerance is None else real_number("max_error", tolerance, positive=True),
    )
    if options.loss == "poisson" and options.output not in (None, "exp"):
        raise InputError(f"the Poisson loss needs the output 'exp', not {options.output!r}")
    if has_formula and (options.output or options.loss not in (None, "squared_error")):
        raise InputError("a formula is fitted by least squares: give it no other loss or output")
    is_empty = given.get("start") is None or (
        isinstance(given["start"], dict) and not given["start"]
    )
    if not (is_empty or has_formula):
        raise InputError("start is for the constants of a formula: give formula too")
    if formula_alone and given.get("base") is not None:
        raise InputError("only networks can use base, so networks cannot be 0")
    if not options.solvers:
        raise InputError(str(incompatibility(settings.get("solver", "sgd"), settings)))
    return options


def with_knowledge(options: FitOptions, knowledge: PriorKnowledge, task: str) -> FitOptions:
    """Refuse what cannot hold together."""
    if task == "classification" and options.max_error:
        raise InputError("max_error is in a target's units, so it is for a regression")
    if knowledge.monotonic and options.activation in ("silu", "sin"):
        raise InputError(
            f"the activation {options.activation!r} both rises and falls, so it cannot be "
            "monotonic: use tanh, logistic or relu"
        )
    if knowledge.monotonic and options.output == "softmax":
        raise InputError("the output 'softmax' cannot be monotonic: use 'logistic'")
    if options.loss == "poisson" and (knowledge.log_targets or knowledge.target_periods):
        raise InputError("the Poisson loss is for counts as they are: give them no log or period")
    if options.equation and knowledge.target_periods:
        raise InputError("a formula cannot be fitted to a target that wraps around")
    return replace(options, knowledge=knowledge)
