"""Arrange the equations of a traced step into a document, with the text between them."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.network.backprop import forward
from glassnet.network.losses import LOSSES
from glassnet.network.network import layers_of
from glassnet.teaching.document import DocumentTable, Equation, Heading, Paragraph, Part
from glassnet.teaching.equations import Equations
from glassnet.teaching.trace import ParameterIndex, StepTrace

_DEFINITIONS = {
    "logistic": "The logistic function is $σ(z) = 1 / (1 + exp(−z))$, with slope $σ′ = σ(1 − σ)$.",
    "silu": "SiLU is $z · σ(z)$, where $σ(z) = 1 / (1 + exp(−z))$.",
    "relu": "The slope of relu, $[z > 0]$, is 1 if z is above 0, and otherwise 0.",
}


class Explanation:
    """Builds the sections of `explain`'s output, at one of three levels of detail."""

    def __init__(self, trace: StepTrace, digits: int) -> None:
        self._trace, self._equations = trace, Equations(trace, digits)
        self._number = self._equations.number
        self._layers = layers_of(trace.before)

    def all_parameters(self) -> list[Part]:
        """Work through every neuron, weight and bias."""
        neurons = [
            (index, neuron)
            for index, layer in enumerate(self._layers)
            for neuron in range(len(layer.biases))
        ]
        parameters = [
            ParameterIndex(layer, source, neuron)
            for layer, neuron in neurons
            for source in [*range(len(self._layers[layer].weights)), None]
        ]
        return [
            *map(self._weights_table, range(len(self._layers))),
            *self._worked_step(neurons, parameters),
        ]

    def one_parameter(self, parameter: ParameterIndex) -> list[Part]:
        """Work through one weight or bias, along the path that carries the most error to it."""
        path = [(parameter.layer, parameter.neuron)]
        for layer in range(parameter.layer + 1, len(self._layers)):
            shares = (
                self._layers[layer].weights[path[-1][1]]
                * self._trace.backward_pass[layer].errors[0]
            )
            path.append((layer, int(np.abs(shares).argmax())))
        words = (
            f"This follows ${parameter}$ through one neuron a layer: its own, and then whichever "
            "hands the most error back."
        )
        return [Paragraph(words), *self._worked_step(path, [parameter])]

    def layer_summary(self) -> list[Part]:
        """Summarise each layer in one row of a table."""
        rows = [
            ["layer", "neurons", "values", "mean |δ|", "steepest", "∂E/∂w", "finite difference"]
        ]
        for index, (activations, gradients) in enumerate(
            zip(self._trace.forward_pass, self._trace.backward_pass, strict=True)
        ):
            source, neuron = divmod(
                int(np.abs(gradients.by_weights).argmax()), activations.values.size
            )
            parameter = ParameterIndex(index, source, neuron)
            rows.append(
                [
                    str(index),
                    f"{activations.values.size} {self._layers[index].activation}",
                    " to ".join(
                        dict.fromkeys(f"{end(activations.values):.3g}" for end in (np.min, np.max))
                    ),
                    f"{np.abs(gradients.errors).mean():.3g}",
                    str(parameter),
                    self._number(gradients.by_weights[source, neuron]),
                    self._equations.check(parameter),
                ]
            )
        advice = (
            f"With {self._trace.gradient.size:,} weights and biases, the step is summarised. To "
            f"see the arithmetic, follow one weight: `--follow '{rows[1][4]}'` on the command "
            f"line, or `follow='{rows[1][4]}'` in Python."
        )
        layers: list[Part] = [Heading("Layer by layer", 2), Paragraph(advice), DocumentTable(rows)]
        return [*self._loss(), *layers, *self._loss_after_update()]

    def title(self) -> list[Part]:
        trace, network = self._trace, self._trace.before
        hidden = f"Hidden units: {network.activation}. " if len(self._layers) > 1 else ""
        return [
            Heading(f"One step of backpropagation: {'-'.join(map(str, network.sizes))} network", 1),
            Paragraph(
                f"{hidden}Output: {network.output}. Loss: {trace.loss.replace('_', ' ')}. "
                f"Learning rate: η = {self._number(trace.learning_rate)}."
            ),
        ]

    def start(self) -> list[Part]:
        """Introduce the notation and the row."""
        return [
            Heading("The start", 2),
            Paragraph(
                "Everything is counted from 0, as in Python. In layer 0, $w0[i,j]$ is the weight "
                "from input i to neuron j, and $b0[j]$ is that neuron's bias. The inputs are x, "
                "and the outputs should be y."
            ),
            Paragraph(f"x = {self._listed(self._trace.inputs[0])}"),
            Paragraph(f"y = {self._listed(self._trace.targets[0])}"),
        ]

    def _listed(self, values: Floats) -> str:
        return ", ".join(map(self._number, values))

    def _weights_table(self, index: int) -> DocumentTable:
        layer, source = self._layers[index], f"a{index - 1}" if index else "x"
        header = [f"layer {index}", *(f"to neuron {j}" for j in range(len(layer.biases)))]
        rows = [
            [f"from {source}[{i}]", *map(self._number, row)] for i, row in enumerate(layer.weights)
        ]
        return DocumentTable([header, *rows, ["bias", *map(self._number, layer.biases)]])

    def _worked_step(
        self, neurons: list[tuple[int, int]], parameters: list[ParameterIndex]
    ) -> list[Part]:
        return [
            *self._forward(neurons),
            *self._loss(),
            *self._backward(sorted(neurons, key=lambda neuron: -neuron[0]), parameters),
            Heading("The update", 2),
            Paragraph("Only now do the weights change, all at once: $new w = w − η · ∂E/∂w$."),
            *map(self._equations.update, parameters),
            *self._loss_after_update(),
        ]

    def _neuron_heading(self, layer: int, neuron: int) -> Heading:
        role = "output" if layer == len(self._layers) - 1 else "hidden"
        return Heading(f"Layer {layer} ({role}), neuron {neuron}", 3)

    def _forward(self, neurons: list[tuple[int, int]]) -> list[Part]:
        used = dict.fromkeys(layer.activation for layer in self._layers)
        words = [
            "Each neuron takes the weighted sum z of what comes in, and gives out a value a.",
            *(_DEFINITIONS[name] for name in used if name in _DEFINITIONS),
        ]
        parts: list[Part] = [Heading("Forward", 2), Paragraph(" ".join(words))]
        joined = self._softmax_neurons(neurons)
        for neuron in neurons:
            parts += [self._neuron_heading(*neuron), self._equations.weighted_sum(*neuron)]
            if neuron not in joined:
                parts.append(self._equations.value(*neuron))
        if joined:
            parts.append(Heading("Softmax, which needs every output's sum", 3))
            parts += [self._equations.value(*neuron) for neuron in joined]
        return parts

    def _softmax_neurons(self, neurons: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [neuron for neuron in neurons if self._layers[neuron[0]].activation == "softmax"]

    def _loss(self) -> list[Part]:
        trace = self._trace
        equation = self._equations.loss(trace.forward_pass[-1], trace.loss_of(trace.before))
        return [Heading("The loss", 2), Paragraph(LOSSES[trace.loss].description), equation]

    def _backward(
        self, neurons: list[tuple[int, int]], parameters: list[ParameterIndex]
    ) -> list[Part]:
        words = (
            "A weight w moves its neuron's sum z, which moves the value a, which moves the loss E. "
            "So $∂E/∂w = ∂E/∂a · ∂a/∂z · ∂z/∂w$. The first two factors are the neuron's error, "
            "$δ = ∂E/∂z$. The third is the value that the weight multiplies, or 1 for a bias."
        )
        if len(self._layers) > 1:
            words += " A hidden neuron feeds the whole next layer, so its $∂E/∂a$ is a sum."
        if LOSSES[self._trace.loss].is_likelihood:
            words += " The output's slope cancels against the logarithm's, and leaves $δ = a − y$."
        elif self._trace.before.output == "softmax":
            words += " Under softmax one z moves every output, so an output's δ draws on them all."
        parts: list[Part] = [
            Heading("Backward", 2),
            Paragraph(words),
            Paragraph(
                "Each gradient is checked with no calculus, by a finite difference: "
                "$(E(w + h) − E(w − h)) / 2h$ for a small h."
            ),
        ]
        if (joined := self._softmax_neurons(neurons)) and self._trace.loss != "log_loss":
            parts.append(Heading("The loss's slope along each output", 3))
            parts += [self._equations.value_gradient(*neuron) for neuron in joined]
        for neuron in neurons:
            incoming = [
                parameter
                for parameter in parameters
                if (parameter.layer, parameter.neuron) == neuron
            ]
            parts += [self._neuron_heading(*neuron), *self._equations.error(*neuron)]
            parts += map(self._equations.gradient, incoming)
        if any(isinstance(part, Equation) and "DIFFERS" in part.remark for part in parts):
            parts.append(
                Paragraph(
                    "A finite difference differs where the loss bends sharply within h, as it does "
                    "at the corner of a relu whose z is 0. There is no one slope at a corner."
                )
            )
        return parts

    def _loss_after_update(self) -> list[Part]:
        trace = self._trace
        last = forward(layers_of(trace.after), trace.inputs)[-1]
        before, after = trace.loss_of(trace.before), trace.loss_of(trace.after)
        span = f"from {self._number(before)} to {self._number(after)}"
        if after < before:
            conclusion = f"The loss fell {span}."
        elif after > before:
            conclusion = f"The loss rose {span}: the step overshot, so try a smaller learning rate."
        else:
            conclusion = (
                "The loss did not change: it is level here, or the step is too small to tell."
            )
        return [
            Heading("Afterwards", 2),
            Paragraph(f"With the new weights, the same row gives {self._listed(last.values[0])}."),
            self._equations.loss(last, after, "new E"),
            Paragraph(conclusion),
        ]
