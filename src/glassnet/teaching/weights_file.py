"""Read a network's weights from the hand-written JSON file of `explain --weights`."""

from pathlib import Path

import msgspec

from glassnet import limits
from glassnet.errors import InputError
from glassnet.network import Network

_EXAMPLE = '{"weights": [[[0.1, 0.2]], [[0.3], [0.4]]], "biases": [[0, 0], [0.5]]}'


class _WeightsFile(msgspec.Struct, forbid_unknown_fields=True):
    weights: list[list[list[float]]]  # by layer, by input, by output
    biases: list[list[float] | float] | None = None  # one number serves a whole layer


def read_weights(path: str, activation: str, output: str) -> Network:
    """Build a network whose shape and parameters are those in the file."""
    layers = _decode(path)
    matrices = layers.weights
    biases = [0.0] * len(matrices) if layers.biases is None else layers.biases
    if not matrices or not all(matrix and matrix[0] for matrix in matrices):
        raise InputError(f"{path} has an empty layer: write it like {_EXAMPLE}")
    if len(biases) != len(matrices):
        raise InputError(
            f"{path} has {len(matrices)} layers of weights, but {len(biases)} of biases"
        )
    sizes = [len(matrices[0]), *(len(matrix[0]) for matrix in matrices)]
    network = Network(sizes, activation, output, init="zeros")
    for index, (matrix, bias) in enumerate(zip(matrices, biases, strict=True)):
        inputs, outputs = sizes[index : index + 2]
        if len(matrix) != inputs or any(len(row) != outputs for row in matrix):
            raise InputError(
                f"layer {index} of {path} needs {inputs} rows of one length: a row for each value "
                "that comes in, and a column for each neuron"
            )
        if isinstance(bias, list) and len(bias) != outputs:
            raise InputError(
                f"layer {index} of {path} has {outputs} neurons, but {len(bias)} biases"
            )
        network.weights[index][:], network.biases[index][:] = matrix, bias
    return network


def _decode(path: str) -> _WeightsFile:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.WEIGHTS_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limits.WEIGHTS_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {limits.WEIGHTS_FILE_BYTES:,} bytes")
    try:
        return msgspec.json.decode(content.decode("utf-8-sig"), type=_WeightsFile)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} does not hold weights ({error}): write it like {_EXAMPLE}"
        ) from None
