"""The small convolutional networks of the trained detector, and the file that holds them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats

CONTRAST_FLOOR = 8.0
"""Grey levels. A neighbourhood with less deviation than this is not stretched to full contrast."""

POSE_UNITS = np.array([0.1, 0.1, 0.15, 0.25], np.float32)
"""One unit of each pose output: shifts in sides, the logarithm of the side, and radians."""

# OpenBLAS keeps a product of up to this many multiplications on the calling thread. Its own threads gain
# nothing on such thin matrices, and halve the speed when several pictures are searched at once.
_SMALL_PRODUCT = 2**18


class Layer(NamedTuple):
    weights: Floats  # (side, side, channels in, channels out)
    bias: Floats  # (channels out,)
    stride: int


Network = Sequence[Layer]
"""The proposal and refinement networks give five outputs for each window: the log odds of a face, then a
correction to the window's pose."""


def run(network: Network, pictures: Floats) -> Floats:
    """Grey pictures (n, height, width) -> (n, rows, columns, outputs), for every window that fits."""
    first, *others = network
    maps = respond(first, normalise_contrast(neighbourhoods(pictures[..., None], first)))
    for layer in others:
        maps = respond(layer, neighbourhoods(np.maximum(maps, 0, out=maps), layer))
    return maps


def neighbourhoods(maps: Floats, layer: Layer) -> Floats:
    """(n, height, width, channels) -> a new (n, rows, columns, inputs): what the layer sees at each place."""
    count, height, width, channels = maps.shape
    side, stride = len(layer.weights), layer.stride
    rows, columns = (height - side) // stride + 1, (width - side) // stride + 1
    maps = np.ascontiguousarray(maps)
    picture, row, column, _ = maps.strides
    # Moving each run of a row as one item is much quicker than moving its numbers one by one.
    runs = np.ndarray(
        (count, rows, columns, side),
        f"V{side * channels * maps.itemsize}",
        maps,
        strides=(picture, row * stride, column * stride, row),
    )
    return runs.copy().view(maps.dtype)


def normalise_contrast(seen: Floats) -> Floats:
    """Take brightness and contrast out of each neighbourhood (..., pixels), in place."""
    pixels = seen.shape[-1]
    flat = seen.reshape(-1, pixels)
    flat -= (np.einsum("ij->i", flat) / pixels)[:, None]
    flat *= (1 / np.sqrt(np.einsum("ij,ij->i", flat, flat) / pixels + CONTRAST_FLOOR**2))[:, None]
    return seen


def respond(layer: Layer, seen: Floats) -> Floats:
    """(..., inputs) -> (..., channels out)."""
    inputs, outputs = seen.shape[-1], len(layer.bias)
    flat, weights = seen.reshape(-1, inputs), layer.weights.reshape(inputs, outputs)
    responses = np.empty((len(flat), outputs), flat.dtype)
    rows = max(_SMALL_PRODUCT // weights.size, 1)
    whole = len(flat) - len(flat) % rows
    np.matmul(
        flat[:whole].reshape(-1, rows, inputs), weights, out=responses[:whole].reshape(-1, rows, outputs)
    )
    np.matmul(flat[whole:], weights, out=responses[whole:])
    responses += layer.bias
    return responses.reshape(*seen.shape[:-1], outputs)


def corrected(poses: Floats, corrections: Floats) -> Floats:
    """Where the faces are, from windows' poses (n, 4) and a network's pose outputs (n, 4) for them."""
    x, y, side, tilt = poses.T
    across, down, growth, turn = (corrections * POSE_UNITS).T
    cos, sin = side * np.cos(tilt), side * np.sin(tilt)
    return np.column_stack(
        [x + cos * across - sin * down, y + sin * across + cos * down, side * np.exp(growth), tilt + turn]
    )


def to_arrays(name: str, network: Network) -> dict[str, Floats]:
    """Half precision halves the file and does not change what is found."""
    arrays: dict[str, Floats] = {f"{name}_strides": np.array([layer.stride for layer in network], np.float16)}
    for number, layer in enumerate(network):
        arrays[f"{name}_weights_{number}"] = layer.weights.astype(np.float16)
        arrays[f"{name}_bias_{number}"] = layer.bias.astype(np.float16)
    return arrays


def from_arrays(name: str, arrays: Mapping[str, Floats]) -> Network:
    return [
        Layer(
            arrays[f"{name}_weights_{number}"].astype(np.float32),
            arrays[f"{name}_bias_{number}"].astype(np.float32),
            int(stride),
        )
        for number, stride in enumerate(arrays[f"{name}_strides"])
    ]
