"""Fitting a convolutional network by gradient descent."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.detection.convnet import Layer, Network, neighbourhoods, normalise_contrast

WEIGHT_DECAY = 0.03

Loss = Callable[[Floats, Floats], tuple[float, Floats]]


class Batch(NamedTuple):
    patches: Floats  # (n, side, side): the faces first, then the rest
    targets: Floats  # (faces, k): the right pose or landmark outputs


def untrained(plan: Sequence[tuple[int, int, int]], rng: np.random.Generator) -> Network:
    """A random network with a layer for each (side, stride, channels out)."""
    layers, channels = [], 1
    for side, stride, outputs in plan:
        weights = rng.normal(0, (side * side * channels) ** -0.5, (side, side, channels, outputs))
        layers.append(Layer(weights.astype(np.float32), np.zeros(outputs, np.float32), stride))
        channels = outputs
    return layers


def detection_loss(outputs: Floats, corrections: Floats) -> tuple[float, Floats]:
    """Cross-entropy plus a robust pose error on the faces, and its gradient in the outputs (n, 5)."""
    faces = len(corrections)
    signs = np.where(np.arange(len(outputs)) < faces, 1, -1)
    cross_entropy = np.logaddexp(0, -signs * outputs[:, 0])
    pose_loss, pose_slope = regression_loss(outputs[:faces, 1:], corrections)
    slope = np.zeros_like(outputs)
    slope[:, 0] = signs * np.expm1(-cross_entropy)
    slope[:faces, 1:] = pose_slope
    return float(cross_entropy.sum()) + pose_loss, slope


def regression_loss(outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """The sum of the examples' mean smoothed absolute errors (Charbonnier's), and its gradient."""
    errors = outputs - targets
    sizes = np.sqrt(errors**2 + 0.1)
    return float(sizes.sum()) / errors.shape[1], errors / sizes / errors.shape[1]


def gradients(network: Network, batch: Batch, loss_of: Loss) -> tuple[float, list[tuple[Floats, Floats]]]:
    """The batch's total loss, and its gradient in each layer's weights and bias."""
    seen = [normalise_contrast(neighbourhoods(batch.patches[..., None], network[0]))]
    hidden = []
    for layer, following in pairwise(network):
        maps = _forward(layer, seen[-1])
        hidden.append(np.maximum(maps, 0, out=maps))
        seen.append(neighbourhoods(maps, following))
    loss, slope = loss_of(_forward(network[-1], seen[-1])[:, 0, 0], batch.targets)
    slopes: list[tuple[Floats, Floats]] = []
    for layer in reversed(network):
        inputs = seen.pop()
        slope = slope.reshape(-1, len(layer.bias))
        of_weights = inputs.reshape(len(slope), -1).T @ slope
        slopes.append((of_weights.reshape(layer.weights.shape), np.ones(len(slope), slope.dtype) @ slope))
        if hidden:
            slope = _pass_back(layer, slope, hidden.pop())
    return loss, slopes[::-1]


def _forward(layer: Layer, seen: Floats) -> Floats:
    """As `convnet.respond`, but in one product, which is quicker for a large batch."""
    responses = seen.reshape(-1, seen.shape[-1]) @ layer.weights.reshape(-1, len(layer.bias))
    responses += layer.bias
    return responses.reshape(*seen.shape[:-1], -1)


def _pass_back(layer: Layer, slope: Floats, maps: Floats) -> Floats:
    """The slope in a layer's responses (places, channels out) -> in the maps it read, before rectifying."""
    side, stride = len(layer.weights), layer.stride
    places = (maps.shape[1] - side) // stride + 1
    parts = slope @ layer.weights.reshape(-1, len(layer.bias)).T
    parts = parts.reshape(len(maps), places, places, side, side, -1)
    total = np.zeros_like(maps)
    for row, column in np.ndindex(places, places):
        top, left = row * stride, column * stride
        total[:, top : top + side, left : left + side] += parts[:, row, column]
    total *= maps > 0
    return total


def _orthogonalised(matrix: Floats) -> Floats:
    """The matrix with all its singular values brought near 1, by Newton-Schulz steps."""
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * gram @ gram - 4.775 * gram)
    return matrix


def descend(network: Network, draw: Callable[[], Batch], loss_of: Loss, steps: int, rate: float) -> float:
    """Improve the network in place, at a rate that falls to nothing. Returns the loss near the end.

    Weights move along their orthogonalised momentum (the Muon rule), which needs few steps and no tuning
    for each layer.
    """
    momenta = [(np.zeros_like(layer.weights), np.zeros_like(layer.bias)) for layer in network]
    losses = []
    for step in range(steps):
        pace = rate * min((step + 1) / 30, 1 - step / steps)
        batch = draw()
        loss, slopes = gradients(network, batch, loss_of)
        losses.append(loss / len(batch.patches))
        for (weights, bias, _), (drift, bias_drift), (slope, bias_slope) in zip(
            network, momenta, slopes, strict=True
        ):
            drift += 0.1 * (slope - drift)
            bias_drift += 0.1 * (bias_slope - bias_drift)
            direction = _orthogonalised((0.9 * drift + 0.1 * slope).reshape(-1, len(bias)))
            weights -= pace * (direction.reshape(weights.shape) + WEIGHT_DECAY * weights)
            bias -= pace * 0.5 * bias_drift / (np.linalg.norm(bias_drift) + 1e-12)
    return float(np.mean(losses[-steps // 10 :]))
