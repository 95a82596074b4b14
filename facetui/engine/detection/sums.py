"""Sums over every window of a picture at once. Results are indexed by each window's top left corner."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.arrays import Flags, Floats, Pixels

_KERNELS_AT_ONCE = 4  # their spectra stay in cache


def running_sums(values: Floats | Pixels | Flags) -> Floats:
    """(h, w) -> (h + 1, w + 1): the sum of all that lies above and left of each corner."""
    sums = np.zeros((values.shape[0] + 1, values.shape[1] + 1))
    sums[1:, 1:] = values
    return sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums)


def window_sums(values: Floats | Flags, height: int, width: int) -> Floats:
    sums = running_sums(values)
    strips = sums[height:] - sums[:-height]
    return strips[:, width:] - strips[:, :-width]


def box_means(sums: Floats, boxes: Floats) -> Floats:
    """The mean in each of boxes (n, 4), from `running_sums`. A box holds at least one pixel."""
    size = np.array(sums.shape[::-1]) - 1
    starts = np.clip(np.rint(boxes[:, :2]).astype(int), 0, size - 1)
    ends = np.clip(np.rint(boxes[:, :2] + boxes[:, 2:]).astype(int), starts + 1, size)
    (left, top), (right, bottom) = starts.T, ends.T
    totals = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return np.asarray(totals / (ends - starts).prod(axis=1))


def window_extremes(
    values: Floats, height: int, width: int, pick: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Each window's least or greatest value, by doubling the length of the runs that are covered."""
    for side in (height, width):
        covered = 1
        while covered < side:
            step = min(covered, side - covered)
            values, covered = pick(values[:-step], values[step:]), covered + step
        values = values.T
    return values


class Correlator:
    """Dot products of kernels (k, height, width) with every window of a picture, by Fourier transform.

    It keeps the kernels' spectra for each power of two that it pads a picture to, so give it small tiles.
    """

    def __init__(self, kernels: Floats) -> None:
        self._kernels = kernels
        self._spectra: dict[tuple[int, ...], NDArray[np.complexfloating[Any, Any]]] = {}

    def __call__(self, picture: Floats) -> Iterator[tuple[slice, Floats]]:
        """A few kernels at a time: which they are, and their products (kernels, rows, columns)."""
        rows, columns = np.subtract(picture.shape, self._kernels.shape[1:]) + 1
        padded = tuple(1 << (side - 1).bit_length() for side in picture.shape)
        # Every transform is scaled, since numpy falls back on double precision for one that is not.
        if padded not in self._spectra:
            spectra = np.fft.rfft2(self._kernels, padded, norm="ortho")
            self._spectra[padded] = np.conjugate(spectra, out=spectra)
        spectrum = np.fft.rfft2(picture, padded, norm="ortho") * (padded[0] * padded[1]) ** 0.5
        for start in range(0, len(self._kernels), _KERNELS_AT_ONCE):
            some = slice(start, start + _KERNELS_AT_ONCE)
            # Rows that wrap round are dropped before the second transform.
            halfway = np.fft.ifft(self._spectra[padded][some] * spectrum, axis=1, norm="ortho")[:, :rows]
            yield some, np.fft.irfft(halfway, padded[1], norm="ortho")[:, :, :columns]
