"""Near-duplicates: one picture saved again, recompressed, resized, brightened, mirrored or turned grey.

Pictures are compared by small grey thumbnails. Coarse gradients propose a few candidates for each, and a
candidate is a copy if a tone curve turns one thumbnail into the other. A change of pose moves the edges and
a change of lighting moves the shading, and no tone curve undoes either.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.progress import Progress, blocks, silent

SIDE = 32
"""Of a thumbnail, in pixels."""

_COARSE = 8  # cells a side, for candidates and for shading
_CANDIDATES = 2  # earlier pictures that each is checked against
_CANDIDATE_CORRELATION = 0.8  # of coarse gradients
_CANDIDATE_EDGES = 0.82  # correlation before any tone curve
_EXHAUSTIVE = 4096  # pictures, up to which every pair is considered
_HASH_TABLES, _HASH_BITS, _BUCKET = 16, 20, 192
_TONE_KNOTS = 8

# (least edge correlation, most shading error): a copy meets either. Halving a small face blurs its edges, and
# clipping one colour channel changes the shading. The closest distinct pictures are AT&T's at (0.93, 0.066)
# and (0.94, 0.081), and Extended Yale B's at (0.955, 0.12) and (0.98, 0.26).
_COPY_LIMITS = ((0.88, 0.055), (0.965, 0.11))

# A detector frames each copy of a photo a little differently, so cut faces are aligned before they are
# compared. Two cuts of one face then have at least this edge correlation, unless much is clipped.
_SAME_CUT = 0.95
_ALIGNMENT_STEPS = 3
_SAME_SMALL_FACE = 0.992  # edge correlation: faces smaller than a thumbnail lack the detail that parts poses

_FEW = 500  # faces, among which a near-duplicate is worth looking for in training


class NearDuplicate(NamedTuple):
    first: int
    second: int
    correlation: float  # of their edges


def thumbnail(image: Image.Image) -> Pixels:
    """(SIDE, SIDE): all of a picture, in grey."""
    grey = image if image.mode == "L" else image.convert("L")
    small = grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=4)
    return np.frombuffer(small.tobytes(), np.uint8).reshape(SIDE, SIDE)


def thumbnails_of(faces: Pixels) -> Pixels:
    """(faces, height, width) -> (faces, SIDE, SIDE)."""
    return np.array([thumbnail(Image.fromarray(face)) for face in faces], np.uint8).reshape(-1, SIDE, SIDE)


def near_duplicates(thumbnails: Pixels, progress: Progress = silent) -> list[NearDuplicate]:
    """Pairs of copies, the closest first: enough to link each group of copies, but not every pair in it."""
    found: list[NearDuplicate] = []
    for first, second, a, b in _candidate_blocks(thumbnails, progress):
        is_copy, correlation = _are_copies(a, b)
        found += map(NearDuplicate, *(each[is_copy].tolist() for each in (first, second, correlation)))
    # Copies of a symmetric picture are found both ways round.
    once = {pair[:2]: pair for pair in sorted(found, key=lambda pair: pair.correlation)}
    return sorted(once.values(), key=lambda pair: (-pair.correlation, pair.second))


def copies_among(faces: Pixels, known: Pixels, cut: Flags, progress: Progress = silent) -> Flags:
    """Whether each of `faces` is a copy of a `known` face. `cut` marks those that came out of a photo."""
    thumbnails = np.concatenate([thumbnails_of(known), thumbnails_of(faces)])
    found = np.zeros(len(faces), bool)
    for _, second, a, b in _candidate_blocks(thumbnails, progress, len(known)):
        face = second - len(known)
        is_copy, correlation = _are_copies(a, b)
        if min(faces.shape[1:]) < SIDE:
            is_copy &= correlation >= _SAME_SMALL_FACE
        for pair in np.flatnonzero(cut[face] & ~is_copy):
            is_copy[pair] = _warped_correlation(a[pair], b[pair]) >= _SAME_CUT
        found[face[is_copy]] = True
    return found


def under_two_names(faces: Pixels, ids: Ints, labels: Ints) -> list[tuple[int, int]]:
    """Pairs of faces that are one picture with different labels. Among a few, near-duplicates count too."""
    order = np.argsort(ids, kind="stable")
    repeats = np.flatnonzero(np.diff(ids[order]) == 0)
    pairs = set(zip(order[repeats].tolist(), order[repeats + 1].tolist(), strict=True))
    if len(faces) <= _FEW and min(faces.shape[1:]) >= SIDE:
        pairs |= {(first, second) for first, second, _ in near_duplicates(thumbnails_of(faces))}
    return sorted((first, second) for first, second in pairs if labels[first] != labels[second])


def _candidate_blocks(
    thumbnails: Pixels, progress: Progress, known: int | None = None
) -> Iterator[tuple[Ints, Ints, Pixels, Pixels]]:
    """Pairs to check: their indices and their thumbnails, the first of which may have been mirrored.

    With `known`, the first is among that many leading pictures and the second is not.
    """
    coarse = np.empty((2, len(thumbnails), 2 * _COARSE * (_COARSE - 1)), np.float32)
    for block in blocks(len(thumbnails), 1024):
        pooled = _pooled(thumbnails[block])
        coarse[:, block] = _edges(pooled), _edges(pooled[..., ::-1])
    for pictures, their_coarse in zip((thumbnails, thumbnails[..., ::-1]), coarse, strict=True):
        first, second = _candidates(their_coarse, coarse[0], progress, known)
        for block in blocks(len(first), 64):
            yield first[block], second[block], pictures[first[block]], thumbnails[second[block]]


def _candidates(earlier: Floats, later: Floats, progress: Progress, known: int | None) -> tuple[Ints, Ints]:
    """Each picture (second) with the earlier ones (first) that are most like it.

    Both arrays hold every picture's coarse gradients; those of `earlier` may be of its mirror image.
    """
    count = len(later)
    found = [(np.empty(0, np.intp), np.empty(0, np.float32))]
    for rows, columns in _buckets(earlier + later, progress):  # mirroring leaves this sum as it is
        if known is not None:
            rows, columns = rows[rows >= known], columns[columns < known]
        table = later[rows] @ earlier[columns].T
        table *= columns < rows[:, None]
        for _ in range(min(_CANDIDATES, len(columns))):
            best = np.arange(len(rows)), table.argmax(axis=1)
            alike = table[best] >= _CANDIDATE_CORRELATION
            found.append(((rows * count + columns[best[1]])[alike], table[best][alike]))
            table[best] = 0
    keys, correlations = map(np.concatenate, zip(*found, strict=True))
    keys, once = np.unique(keys, return_index=True)
    keys = keys[np.lexsort((-correlations[once], keys // count))]
    first, second = keys % count, keys // count
    closest = np.arange(len(second)) - np.searchsorted(second, second) < _CANDIDATES
    return first[closest], second[closest]


def _buckets(vectors: Floats, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
    """Rows and columns to compare. Among many, these are neighbours by a locality-sensitive hash."""
    everyone = np.arange(len(vectors))
    if len(vectors) <= _EXHAUSTIVE:
        yield from ((everyone[block], everyone[: block.stop]) for block in blocks(len(vectors), 256))
        return
    random, mean = np.random.default_rng(0), vectors.mean(axis=0)
    for done in range(_HASH_TABLES):
        progress("Looking for near-duplicates", done, _HASH_TABLES)
        planes = random.standard_normal((vectors.shape[1], _HASH_BITS), np.float32)
        order = np.argsort((vectors @ planes > mean @ planes) @ 2 ** np.arange(_HASH_BITS), kind="stable")
        yield from ((order[block], order[block]) for block in blocks(len(order), _BUCKET))


def _are_copies(first: Pixels, second: Pixels) -> tuple[Flags, Floats]:
    """For pairs of thumbnails: whether they are copies, and the correlation of their edges."""
    edges = np.vecdot(_edges(first.astype(np.float32)), _edges(second.astype(np.float32)))
    shading = np.full(len(first), np.inf)
    if len(likely := np.flatnonzero(edges >= _CANDIDATE_EDGES)):
        # Clipped highlights cannot be brought back, so the curve is tried in both directions.
        a, b = first[likely], second[likely]
        correlations, errors = _tone_match(np.concatenate([a, b]), np.concatenate([b, a]))
        edges[likely], shading[likely] = correlations.reshape(2, -1).max(0), errors.reshape(2, -1).min(0)
    is_copy: Flags = np.any([(edges >= least) & (shading <= most) for least, most in _COPY_LIMITS], axis=0)
    return is_copy, np.minimum(edges, 1)


def _tone_match(source: Pixels, target: Pixels) -> tuple[Floats, Floats]:
    """Fit a piecewise linear tone curve from each source to its target, by least squares.

    Returns the correlation of their edges, and the RMS error in coarse shading over the target's deviation.
    """
    levels = source.reshape(len(source), 1, -1).astype(np.float32)
    levels -= levels.min(axis=2, keepdims=True)
    levels *= (_TONE_KNOTS - 1) / np.maximum(levels.max(axis=2, keepdims=True), 1)
    basis = np.maximum(1 - np.abs(levels - np.arange(_TONE_KNOTS, dtype=np.float32)[:, None]), 0)
    wanted = SIDE * _unit(target.astype(np.float32))  # of unit variance
    ridge = 1e-3 * np.eye(_TONE_KNOTS, dtype=np.float32)  # for a knot that no pixel is near
    curve = np.linalg.solve(basis @ basis.mT + ridge, basis @ wanted[:, :, None])
    fitted, wanted = (curve.mT @ basis).reshape(source.shape), wanted.reshape(source.shape)
    shading = np.sqrt(np.mean(_pooled(fitted - wanted) ** 2, axis=(1, 2)))
    return np.vecdot(_edges(fitted), _edges(wanted)), shading


def aligned_correlation(first: Pixels, second: Pixels) -> float:
    """The edge correlation of two thumbnails once they are aligned, with the first mirrored or not."""
    return max(_warped_correlation(each, second) for each in (first, first[:, ::-1]))


def _warped_correlation(first: Pixels, second: Pixels) -> float:
    """The edge correlation of two thumbnails under the best small affine warp (Lucas-Kanade)."""
    inner = np.s_[3:-3, 3:-3]  # the border may lie outside the other's frame
    source, target = Image.fromarray(first.astype(np.float32)), second[inner].astype(np.float32)
    y, x = np.mgrid[:SIDE, :SIDE][:, *inner] + 0.5
    one, warp, moved = np.ones_like(x), np.array([1.0, 0, 0, 0, 1, 0]), np.asarray(source)
    for _ in range(_ALIGNMENT_STEPS):
        down, across = (slope[inner] for slope in np.gradient(moved))
        terms = [slope * place for slope in (across, down) for place in (x, y, one)] + [moved[inner], one]
        *step, gain, _ = np.linalg.lstsq(np.reshape(terms, (len(terms), -1)).T, target.ravel())[0]
        if gain <= 0:
            return 0
        warp += np.array(step) / gain
        moved = np.asarray(
            source.transform(source.size, Image.Transform.AFFINE, tuple(warp), Image.Resampling.BICUBIC)
        )
    return float(np.vecdot(*_edges(np.stack([moved[inner], target]))))


def _pooled(thumbnails: Pixels | Floats) -> Floats:
    """(n, SIDE, SIDE) -> the means of (n, _COARSE, _COARSE) cells."""
    cell = SIDE // _COARSE
    means = np.repeat(np.eye(_COARSE, dtype=np.float32), cell, axis=1) / cell
    pooled: Floats = means @ thumbnails.astype(np.float32) @ means.T
    return pooled


def _edges(pictures: Floats) -> Floats:
    """Square pictures' differences down and across, as rows whose dot products are correlations."""
    return _unit(np.stack([np.diff(pictures, axis=1), np.diff(pictures, axis=2).mT], axis=1))


def _unit(pictures: Floats) -> Floats:
    """Rows of zero mean and unit length; a flat picture's is zero."""
    flat = pictures.reshape(len(pictures), -1)
    rows: Floats = flat - flat.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-6)[:, None]
    return rows
