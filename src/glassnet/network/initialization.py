"""Starting weights."""

from collections.abc import Sequence

import numpy as np

from glassnet.network.backprop import Layer


def initialize_weights(layers: Sequence[Layer], init: str, seed: int) -> None:
    """Fill zeroed layers in place.

    - `uniform`: weights and biases from −1 to 1.
    - `glorot` (Glorot and Bengio 2010): weights within ±√(6 / (inputs + outputs)).
    - `he` (He et al. 2015): weights within ±√(6 / inputs).
    - `nguyen_widrow` (1990): hidden units' steep parts spread over inputs from −1 to 1.
    - `auto`: `he` for relu and silu layers, else `glorot`, and hidden biases within ±1 / √inputs,
      so that the units do not all bend at the origin.
    """
    if init == "zeros":
        return
    random = np.random.default_rng(seed)
    for layer in layers:
        inputs, outputs = layer.weights.shape
        hidden = layer is not layers[-1]
        layer.weights[:] = random.uniform(-1, 1, (inputs, outputs))
        biases = random.uniform(-1, 1, outputs)
        if init == "uniform":
            layer.biases[:] = biases
        elif init == "nguyen_widrow" and hidden:
            length = 0.7 * outputs ** (1 / inputs) * (2 if layer.activation == "logistic" else 1)
            layer.weights[:] *= length / np.linalg.norm(layer.weights, axis=0)
            layer.biases[:] = length * biases
        else:
            rectified = init == "he" or (init == "auto" and layer.activation in ("relu", "silu"))
            layer.weights[:] *= np.sqrt(6 / (inputs if rectified else inputs + outputs))
            if init == "auto" and hidden:
                layer.biases[:] = biases / np.sqrt(inputs)
