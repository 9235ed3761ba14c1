"""Short guided lessons: each is a set-up, a few lines of text, and one change to try.

tests/playground/test_lessons.py checks what each of them claims.
"""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from glassnet.playground.configuration import Configuration, preset


@dataclass(frozen=True)
class Lesson:
    """A set-up with its explanation. The experiment's button applies `changes` and restarts."""

    title: str
    config: Configuration
    text: str
    experiment: str
    changes: dict[str, Any]
    outcome: str

    def describe(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "config"}


CLOSED = "closed"  # in place of a lesson's name, until its set-up is first changed
_XOR, _SINE = preset("xor"), preset("sine")

LESSONS = {
    "one-neuron": Lesson(
        "One neuron cannot learn XOR",
        replace(_XOR, hidden=(), epochs=2000),
        "A lone neuron divides the plane with one straight line, and no line has both blue points "
        "on one side and both orange points on the other. Press Play: the loss stays near 0.25, "
        "which is what answering 0.5 everywhere gives.",
        "Add the input x₁x₂",
        {"features": ["x1", "x2", "x1x2"]},
        "With the product as a third input, one neuron is enough. Press Play: all four come right.",
    ),
    "two-neurons": Lesson(
        "Two neurons can",
        _XOR,
        "Each hidden neuron draws one line, and the output neuron picks the band between the two. "
        "Press Play and watch the small pictures. The loss is level for the first 100 epochs, and "
        "then falls below 0.01.",
        "Make the neurons linear",
        {"activation": "identity"},
        "Linear neurons add up to one linear neuron. Press Play: the loss stays near 0.25.",
    ),
    "zero-start": Lesson(
        "A zero start never breaks symmetry",
        replace(_XOR, hidden=(3,), init="zeros"),
        "Neurons that start alike get the same gradients, so they stay alike. Press Play: the "
        "three hidden pictures never differ, and three copies of one neuron cannot learn XOR.",
        "Start at random",
        {"init": "uniform"},
        "Now each neuron starts somewhere else, and finds a job of its own. Press Play.",
    ),
    "large-rate": Lesson(
        "Too large a learning rate",
        replace(_SINE, activation="tanh", batch_size=32, learning_rate=0.3, epochs=5000),
        "Each step goes downhill by the slope times the learning rate. A step that is too long "
        "jumps across the valley and lands higher, where the slope is steeper still. Press Step a "
        "few times, or Play: the loss grows until training diverges.",
        "Use a rate of 0.03",
        {"learning_rate": 0.03},
        "Shorter steps stay in the valley. Press Play: the loss falls at every epoch.",
    ),
    "five-neurons": Lesson(
        "Five neurons build a sine",
        _SINE,
        "Each hidden neuron gives one smooth step, and the output adds the steps up, each with its "
        "own weight. Press Play, and see in the small pictures where the steps settle. Together "
        "they follow the sine, with a loss below 0.001.",
        "Use one neuron",
        {"hidden": [1]},
        "One step can fall, but it cannot also rise. Press Play: the loss stays above 0.05.",
    ),
    "race": Lesson(
        "Descent against Levenberg-Marquardt",
        replace(_SINE, rival="lm", epochs=100),
        "Gradient descent knows only the slope. Levenberg-Marquardt also estimates the curvature, "
        "so an epoch costs more and goes much further. Press Play: from the same weights, after "
        "100 epochs its loss is over 1,000 times lower.",
        "Give descent 50,000 epochs",
        {"epochs": 50_000},
        "Press Play. Descent is still behind where Levenberg-Marquardt was after 100.",
    ),
    "overfitting": Lesson(
        "Overfitting, and its cure",
        replace(preset("blobs"), noise=1.0, test=0.8, hidden=(12, 12)),
        "These classes overlap, and only 60 points are trained on. Press Play: the network bends "
        "around every one, so the training loss falls to almost 0. The loss on the hollow test "
        "points climbs, because it has learnt the noise.",
        "Add an L2 penalty",
        {"alpha": 0.01},
        "The penalty keeps the weights small and the border smooth. Press Play: the training loss "
        "is higher, and the test loss is far lower.",
    ),
}
