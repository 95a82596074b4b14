"""A sigmoid network on the coefficients, with one hidden layer and an output for each person."""

from dataclasses import dataclass

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import blocks
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.projections.base import Epoch, Fit, Matcher, Projection, Training

_STAGE = "Training the network"
_BATCH = 9
_MAX_BATCH = 128
_BATCHES = 32
_TEST_EVERY = 20


def hidden_units(people: int) -> int:
    return 12 if people <= 30 else min(people, 64)


def batch_size(faces: int) -> int:
    """Small batches cost more in calls than in arithmetic, so they grow with the data."""
    return min(max(_BATCH, faces // _BATCHES), _MAX_BATCH)


def _layer(inputs: Floats, weights: Floats, biases: Floats) -> Floats:
    """The sigmoid of each weighted sum, by way of tanh, which cannot overflow."""
    units: Floats = inputs @ weights
    units += biases
    units *= 0.5
    np.tanh(units, out=units)
    units *= 0.5
    units += 0.5
    return units


def _inputs(space: FaceSpace, faces: Faces) -> Floats:
    """(faces, components) coefficients, scaled together to a mean deviation of 1."""
    inputs: Floats = space.project(faces.pixels) / np.sqrt(space.eigenvalues).mean()
    return inputs


@dataclass(frozen=True)
class Network(Projection):
    space: FaceSpace
    hidden_weights: Floats  # (components, hidden)
    hidden_biases: Floats  # (hidden,)
    output_weights: Floats  # (hidden, people)
    output_biases: Floats  # (people,)

    @classmethod
    def obstacle(cls, training: Training) -> str | None:
        if training.people < 2 and not training.space.obstacle:
            return (
                "a network of one person would give everyone that name; add people, or use --method gradient"
            )
        return training.space.obstacle

    @classmethod
    def fit(cls, training: Training) -> Fit:
        recipe, space, monitor = training.recipe, training.space, training.monitor
        hidden, people = recipe.hidden or hidden_units(training.people), training.people
        require_memory(12 * hidden * (people + len(space.eigenfaces)), "the network", "use fewer --hidden")
        random = np.random.default_rng(recipe.seed)
        shapes = (len(space.eigenfaces), hidden), (hidden,), (hidden, people), (people,)
        network = cls(recipe, space, *(random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes))

        inputs = _inputs(space, training.faces)
        test_inputs = None if monitor.faces is None else _inputs(space, monitor.faces())
        for number in range(1, recipe.epochs + 1):
            error = network._learn_epoch(inputs, training, random.permutation(len(inputs)), number)
            test_error = None
            if test_inputs is not None and monitor.labels is not None and number % _TEST_EVERY == 0:
                test_error = network.mean_squared_error(test_inputs, monitor.labels)
            monitor.on_epoch(Epoch(number, error, test_error))
        return Fit(Matcher(network, None))

    def _learn_epoch(self, inputs: Floats, training: Training, order: Ints, number: int) -> float:
        """One pass in this order. Returns the mean squared output error, as each batch met it."""
        inputs, labels = inputs[order], training.labels[order]
        batch = batch_size(len(order))
        # Gradients are summed, so a larger batch needs a shorter step.
        step = self.recipe.learning_rate * _BATCH / batch
        total = 0.0
        for index, block in enumerate(blocks(len(order), batch)):
            if index % _BATCHES == 0:
                training.progress(_STAGE, number - 1, self.recipe.epochs)
            try:
                with np.errstate(over="raise", invalid="raise"):
                    total += self.back_propagate(inputs[block], labels[block], step)
            except FloatingPointError:
                raise FacetuiError(
                    "the network's weights overflowed; use a smaller --learning-rate"
                ) from None
        return total / len(order) / training.people

    def back_propagate(self, inputs: Floats, labels: Ints, step: float) -> float:
        """One step down the batch's summed cross-entropy, in place. Returns its sum of squared errors."""
        hidden, errors = self._forward(inputs)
        errors[np.arange(len(labels)), labels] -= 1
        hidden_errors = errors @ self.output_weights.T * hidden * (1 - hidden)
        steps = np.full(len(labels), step, np.float32)
        self.output_weights[:] -= step * hidden.T @ errors
        self.output_biases[:] -= steps @ errors
        self.hidden_weights[:] -= step * inputs.T @ hidden_errors
        self.hidden_biases[:] -= steps @ hidden_errors
        return float(np.vdot(errors, errors))

    def mean_squared_error(self, inputs: Floats, labels: Ints) -> float:
        """Against 1 at each face's own output and 0 elsewhere. A stranger's label matches no output."""
        people = np.arange(len(self.output_biases))
        total = 0.0
        for block in blocks(len(inputs), _MAX_BATCH):
            errors = self._forward(inputs[block])[1] - (labels[block, None] == people)
            total += float(np.vdot(errors, errors))
        return total / len(inputs) / len(people)

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        hidden = _layer(inputs, self.hidden_weights, self.hidden_biases)
        return hidden, _layer(hidden, self.output_weights, self.output_biases)

    def project(self, faces: Faces) -> Floats:
        """(faces, people): 1 less each output."""
        return 1 - self._forward(_inputs(self.space, faces))[1]
