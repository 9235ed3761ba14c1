"""Linear regression with a penalty for each input, set by the evidence (MacKay 1992).

It is what the solver `bayes` finds for a linear model, in closed form, so with no compiled kernel.
"""

import numpy as np

from glassnet.arrays import Floats

_ITERATIONS = 15


def evidence_ridge(
    inputs: Floats, targets: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """Return the slopes and the intercepts. The targets share their penalties and their noise."""
    weights = np.ones(len(inputs)) if weights is None else weights
    center, means = (weights @ values / weights.sum() for values in (inputs, targets))
    roots, outputs = np.sqrt(weights)[:, None], targets.shape[1]
    design, centered = (inputs - center) * roots, (targets - means) * roots
    gram, moments = design.T @ design, design.T @ centered
    observations = outputs * (weights.sum() ** 2 / (weights @ weights) - 1)
    # The least penalty keeps inputs solvable that are collinear, or constant in these rows.
    least = 1e-14 * np.maximum(gram.diagonal(), weights.sum())
    # With enough rows, it starts from least squares, so that an exact line is not missed.
    penalties = least + (len(inputs) <= len(gram)) * 1e-3 * np.mean(centered**2)
    for iteration in range(_ITERATIONS):
        inverse = np.linalg.inv(gram + np.diag(penalties))
        slopes = inverse @ moments
        determined = outputs * (1 - penalties * inverse.diagonal()).clip(0, 1)
        noise = np.sum((design @ slopes - centered) ** 2) / max(observations - determined.sum(), 1)
        # The small constants are a vague prior on the prior, so that no input is frozen at 0.
        squares = (slopes**2).sum(axis=1) + 1e-4
        # Least squares may give huge slopes that cancel, which would then excuse themselves.
        penalties = least + noise * (determined + 0.1) / (
            squares if iteration else squares.clip(0, 1)
        )
    return slopes, means - center @ slopes
