"""Find a point that meets every rule by integer programming, or name the rules that conflict."""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from glassnet.arrays import Floats
from glassnet.design.space import Space
from glassnet.errors import InputError

_SECONDS = 5  # for one program
_MOST_RULES = 40  # among which the conflict is narrowed down


def feasible_point(space: Space) -> Floats:
    if (point := _solution(space)) is not None and len(slots := space.repaired(point[None])):
        return np.asarray(slots[0])
    rules = _rules(space)
    # A rule is no part of the conflict if that remains without it (Chinneck's deletion filter).
    for text in rules[:_MOST_RULES] if point is None else ():
        if _solution(looser := _without(space, text)) is None:
            space = looser
    texts = " and ".join(map(repr, _rules(space)))
    raise InputError(f"no inputs within their bounds meet {texts}: loosen a rule or a bound")


def _rules(space: Space) -> list[str]:
    texts = [rule.text for rule in space.constraints] + [rule.text for rule in space.at_most]
    return list(dict.fromkeys([*texts, *_discrete_rules(space).values()]))


def _discrete_rules(space: Space) -> dict[int, str]:
    def rule(slot: int) -> str:
        if slot in space.levels:
            return "at its levels"
        return f"in steps of {space.steps[slot]:g}" if slot in space.steps else "in whole numbers"

    is_ruled = np.asarray(space.matrix.any(axis=0))
    is_ruled[[slot for rule in space.at_most for slot in rule.slots]] = True
    slots = np.flatnonzero(space.discrete & is_ruled).tolist()
    return {slot: f"{space.columns[slot].name} {rule(slot)}" for slot in slots}


def _without(space: Space, text: str) -> Space:
    freed = [slot for slot, rule in _discrete_rules(space).items() if rule == text]
    return replace(
        space,
        constraints=tuple(rule for rule in space.constraints if rule.text != text),
        at_most=tuple(rule for rule in space.at_most if rule.text != text),
        whole=space.whole & ~np.isin(np.arange(len(space.whole)), freed),
        steps={slot: step for slot, step in space.steps.items() if slot not in freed},
        levels={slot: levels for slot, levels in space.levels.items() if slot not in freed},
    )


def _solution(space: Space) -> Floats | None:
    """The variables are the inputs, and then integers: counts of steps, and binary choices."""
    width, bounds = len(space.columns), list(zip(space.low, space.high, strict=True))
    rows = [(dict(enumerate(rule.coefficients)), rule.low, rule.high) for rule in space.constraints]

    def integers(count: int, low: float = 0, high: float = 1) -> range:
        bounds.extend([(low, high)] * count)
        return range(len(bounds) - count, len(bounds))

    for slot, step in space.steps.items():
        rows.append(({slot: -1, integers(1, -np.inf, np.inf)[0]: step}, 0, 0))
    for slot, levels in space.levels.items():
        chosen = integers(len(levels))
        rows.append((dict.fromkeys(chosen, 1), 1, 1))
        rows.append(({slot: -1} | dict(zip(chosen, levels, strict=True)), 0, 0))
    for most, slots, _ in space.at_most:
        present = integers(len(slots))
        rows.append((dict.fromkeys(present, 1), 0, most))
        for slot, is_present in zip(slots, present, strict=True):
            rows.append(({slot: 1, is_present: -max(space.high[slot], 0)}, -np.inf, 0))
            rows.append(({slot: 1, is_present: -min(space.low[slot], 0)}, 0, np.inf))
    matrix = np.zeros((len(rows), len(bounds)))
    for coefficients, (terms, _, _) in zip(matrix, rows, strict=True):
        coefficients[list(terms)] = list(terms.values())
    solution = milp(
        np.zeros(len(bounds)),
        constraints=LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows]),
        integrality=np.append(space.whole, np.ones(len(bounds) - width)),
        bounds=Bounds(*np.transpose(bounds)),
        options={"time_limit": _SECONDS},
    )
    return None if solution.x is None else np.asarray(solution.x[:width])
