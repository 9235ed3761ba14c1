"""What the caller of `fit` has set. The recipe obeys these, and chooses the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glassnet import limits
from glassnet.errors import InputError
from glassnet.parallel import checked_jobs
from glassnet.solvers.settings import checked_settings, incompatibility
from glassnet.vocabulary import (
    ACTIVATIONS,
    EFFORTS,
    INITS,
    OUTPUTS,
    SOLVERS,
    checked_hidden,
    one_of,
    whole_number,
)


@dataclass(frozen=True)
class Wishes:
    """None leaves the choice to the recipe."""

    effort: str
    networks: int | None
    max_weights: int | None
    scale: bool
    n_jobs: int
    seed: int
    hidden: tuple[int, ...] | None
    activation: str | None
    output: str | None
    init: str | None
    loss: str | None
    training: dict[str, Any]  # the other settings of `train` that were given

    @property
    def solvers(self) -> list[str]:
        """Those that can use every setting given."""
        options = [self.training["solver"]] if "solver" in self.training else SOLVERS
        return [solver for solver in options if not incompatibility(solver, self.training)]

    @property
    def most_weights(self) -> int:
        """For one network."""
        return (self.max_weights or limits.WEIGHTS) // (self.networks or 1)


def checked_wishes(given: Mapping[str, Any], training: Mapping[str, Any]) -> Wishes:
    def name(setting: str, choices: tuple[str, ...]) -> str | None:
        return None if given[setting] is None else one_of(setting, given[setting], choices)

    def count(setting: str, most: int = 2**62) -> int | None:
        return None if given[setting] is None else whole_number(setting, given[setting], 1, most)

    settings = checked_settings(training)
    if given["scale"] not in (None, True, False):
        raise InputError(f"scale must be True or False, not {given['scale']!r}")
    init = name("init", INITS)
    wishes = Wishes(
        effort=name("effort", EFFORTS) or "normal",
        networks=count("networks", limits.NETWORKS),
        max_weights=count("max_weights"),
        scale=given["scale"] is None or bool(given["scale"]),
        n_jobs=checked_jobs(given["n_jobs"]),
        seed=settings.pop("seed", 0),
        hidden=checked_hidden(given["hidden"]),
        activation=name("activation", ACTIVATIONS),
        output=name("output", OUTPUTS),
        init=None if init == "auto" else init,
        loss=settings.pop("loss", None),
        training=settings,
    )
    if not wishes.solvers:
        raise InputError(str(incompatibility(settings.get("solver", "sgd"), settings)))
    return wishes
