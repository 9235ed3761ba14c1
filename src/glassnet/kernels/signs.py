"""Sign constraints on parameters, which monotonic networks need.

`signs` is laid out like the parameters: 1 keeps one at or above 0, −1 at or below 0, and 0 leaves
it free. It is empty if all are free, and these loops then do nothing.
"""

from glassnet.arrays import Floats
from glassnet.kernels.compiling import subroutine


@subroutine
def project(parameters: Floats, signs: Floats) -> None:
    """Set each parameter of the wrong sign to 0."""
    for index in range(len(signs)):
        parameters[index] = 0 if signs[index] * parameters[index] < 0 else parameters[index]


@subroutine
def project_gradient(gradient: Floats, parameters: Floats, signs: Floats) -> None:
    """Set a slope to 0 where it presses its parameter against 0."""
    for index in range(len(signs)):
        if parameters[index] == 0 and signs[index] * gradient[index] > 0:
            gradient[index] = 0
