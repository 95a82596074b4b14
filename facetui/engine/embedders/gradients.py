"""Describing a face by the signs of its local derivatives, counted over a grid of cells.

A sign outlasts a change of lighting, and a count over a cell outlasts a small movement.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.core.settings import Size
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.pixels import gaussian_mask

_SIDE = 64  # every face is described at this size, and lengths here are in its pixels
_TILES = 16  # along a side: patterns are counted in these, and cells are blends of them
_FINE, _COARSE = 0.65, 1.3  # sigmas of the derivatives
_OVERLAP = 0.5  # a cell's sigma, in cell widths
# Added to every count, so that a flat cell is an even spread and not magnified rounding.
_FLOOR = 0.003
_BLOCK = 8


class Movement(NamedTuple):
    """A small movement of the head, imitated by moving the cells the other way."""

    across: float = 0
    down: float = 0
    zoom: float = 0
    roll: float = 0  # radians
    yaw: float = 0  # how far the middle of the face moves sideways, while its edges stay
    pitch: float = 0  # and how far down


NO_MOVEMENT = Movement()


class _Channel(NamedTuple):
    signs: int  # in a pattern
    odd: int  # how many of the last signs a mirror reverses
    grid: Size


# In the order of `_responses`.
_CHANNELS = (
    _Channel(3, 1, Size(8, 10)),
    _Channel(3, 1, Size(8, 10)),
    _Channel(5, 2, Size(6, 6)),
    _Channel(5, 2, Size(4, 5)),
)
LENGTH = sum(2**signs * grid.width // 2 * grid.height for signs, _, grid in _CHANNELS)


class GradientEmbedder(Embedder):
    def embed(self, faces: Pixels) -> Floats:
        mask_width = self.settings.mask_width if self.settings.mask else None
        descriptors: Floats = describe(faces, mask_width)[0].astype(np.float16)
        return descriptors


def describe(
    faces: Pixels, mask_width: float | None = None, movements: Sequence[Movement] = (NO_MOVEMENT,)
) -> Floats:
    """(faces, height, width) -> (movements, faces, LENGTH). A mirror image is described alike."""
    descriptors = np.empty((len(movements), len(faces), LENGTH), np.float32)
    for block in blocks(len(faces), _BLOCK):
        tiles = [_count(responses) for responses in _responses(_brightness(faces[block]))]
        for descriptor, movement in zip(descriptors, movements, strict=True):
            parts = [_pool(*each, movement, mask_width) for each in zip(tiles, _CHANNELS, strict=True)]
            np.concatenate(parts, axis=1, out=descriptor[block])
    return descriptors


def mask_weights(mask_width: float) -> Floats:
    """(LENGTH,): a descriptor with the mask is the plain one times these."""
    parts = [np.tile(_cell_mask(grid, mask_width), 2**signs) for signs, _, grid in _CHANNELS]
    return np.concatenate(parts).astype(np.float32)


def _cell_mask(grid: Size, mask_width: float) -> Floats:
    return gaussian_mask(grid, mask_width)[:, : grid.width // 2].ravel()


def _brightness(faces: Pixels) -> Floats:
    """(faces, height, width) -> (faces, side, side). The fourth root brings out what lies in shadow."""
    if faces.shape[1:] != (_SIDE, _SIDE):
        pictures = map(Image.fromarray, faces)
        faces = np.array([each.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR) for each in pictures])
    roots: Floats = np.sqrt(np.sqrt(faces.astype(np.float32, order="C") + 1))
    # Taking away a constant changes no derivative, but makes those of a flat picture exactly zero.
    roots -= roots.min(axis=(1, 2), keepdims=True)
    return roots


def _responses(images: Floats) -> Iterator[tuple[Floats, ...]]:
    """For each channel, the images whose signs make its pattern."""
    x, y, xx, xy, yy = _derivatives(images, _FINE, "x y xx xy yy")
    yield np.abs(x) - np.abs(y), y, x  # which of eight ways an edge faces
    yield xx + yy, xx - yy, xy  # ridge or valley, and which way it runs
    x, y, xx, xy, yy, xxy, xyy = _derivatives(images, _COARSE, "x y xx xy yy xxy xyy")
    yield xx + yy, xx - yy, y, x, xy  # slope and curvature together
    yield xx, yy, xxy, xyy, xy  # curvature, and how it changes


def _derivatives(images: Floats, sigma: float, names: str) -> list[Floats]:
    filters = _filters(sigma)
    along_y = [each.T @ images for each in filters]
    return [along_y[name.count("y")] @ filters[name.count("x")] for name in names.split()]


@cache
def _filters(sigma: float) -> list[Floats]:
    """(side, side) matrices whose columns are a Gaussian and its first and second derivatives."""
    pixels = np.arange(_SIDE)
    offsets = np.subtract.outer(pixels, pixels) / sigma
    blur = _gaussian(offsets)
    # At the border a kernel is cut short; it must still give nothing for an even grey.
    slopes = [blur * (shape - (blur * shape).sum(axis=0)) for shape in (offsets, offsets**2)]
    return [each.astype(np.float32) for each in (blur, *slopes)]


def _gaussian(offsets: Floats) -> Floats:
    """Weights for offsets in sigmas, each column summing to 1. Far tails are cut: subnormals are slow."""
    weights: Floats = np.exp(-(offsets**2) / 2) * (np.abs(offsets) < 5)
    weights /= weights.sum(axis=0)
    return weights


def _count(responses: Sequence[Floats]) -> Floats:
    """(faces, side, side) each -> (faces, patterns, tiles). A pixel counts by the root of its contrast."""
    faces, patterns = len(responses[0]), 2 ** len(responses)
    codes, energies = np.zeros(responses[0].shape, np.uint8), np.zeros_like(responses[0])
    for response in responses:
        codes += codes
        codes += (response > 0).view(np.uint8)
        energies += response * response
    bins = codes * np.int32(_TILES**2) + _first_bins(patterns)[:faces]
    counts = np.bincount(bins.ravel(), np.sqrt(np.sqrt(energies)).ravel(), faces * patterns * _TILES**2)
    return counts.astype(np.float32).reshape(faces, patterns, -1)


@cache
def _first_bins(patterns: int) -> Ints:
    """(block, side, side): the bin in which each pixel would count, if it had pattern 0."""
    tile = np.arange(_SIDE) * _TILES // _SIDE
    starts = np.arange(_BLOCK)[:, None, None] * patterns * _TILES**2
    return (starts + np.add.outer(tile * _TILES, tile)).astype(np.int32)


def _pool(tiles: Floats, channel: _Channel, movement: Movement, mask_width: float | None) -> Floats:
    """(faces, patterns, tiles) -> (faces, length): the root of a pattern's share of a cell and its mirror."""
    (faces, patterns, _), grid = tiles.shape, channel.grid
    # A product for each face, so that its rounding does not depend on the others.
    cells = tiles @ _cell_weights(grid, movement) + _FLOOR
    cells = cells.reshape(faces, patterns, 2, -1)
    cells /= cells.sum(axis=1, keepdims=True)
    mirrored = np.arange(patterns) ^ (2**channel.odd - 1)
    roots: Floats = np.sqrt(cells[:, :, 0] + cells[:, mirrored, 1])
    roots -= roots.mean(axis=1, keepdims=True)
    if mask_width is not None:
        roots *= _cell_mask(grid, mask_width)
    return roots.reshape(faces, -1)


@cache
def _cell_weights(grid: Size, movement: Movement) -> Floats:
    """(tiles, cells): the cells of the left half in reading order, then the mirror image of each."""
    left, rows = np.meshgrid(_centres(grid.width)[: grid.width // 2], _centres(grid.height))
    x, y = np.append(left, -left), np.append(rows, rows)
    bulge_x, bulge_y = 1 - (2 * x / _SIDE) ** 2, 1 - (2 * y / _SIDE) ** 2
    moved_x = x * (1 + movement.zoom) + y * movement.roll + movement.across + movement.yaw * bulge_x
    moved_y = y * (1 + movement.zoom) - x * movement.roll + movement.down + movement.pitch * bulge_x * bulge_y
    across, down = (
        _gaussian(np.subtract.outer(_centres(_TILES), moved) / (_OVERLAP * _SIDE / cells))
        for moved, cells in ((moved_x, grid.width), (moved_y, grid.height))
    )
    return (down[:, None] * across).reshape(_TILES**2, -1).astype(np.float32)


def _centres(parts: int) -> Floats:
    """The middles of equal parts of a side, measured from its middle."""
    return ((np.arange(parts) + 0.5) / parts - 0.5) * _SIDE
