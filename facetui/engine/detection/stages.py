"""The trained detector's stages: a proposal network scans the picture, a refinement network checks."""

import math

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.detection.convnet import Network, corrected, run
from facetui.engine.detection.pyramid import Pyramid, grid, read_at

PROPOSAL_SIDE = 24
"""Pixels in the side of the proposal network's window, which is a face's square."""
PROPOSAL_STRIDE = 4
REFINEMENT_SIDE = 32
REFINEMENT_VIEW = 8 / 7
"""The refinement network sees this many times a face's square, to take in the outline of the head."""
REFINEMENT_BATCH = 32

LEVELS_PER_OCTAVE = 3

_OVERHANG = 6  # pixels by which a window may leave its level
_STRIP_PIXELS = 100_000  # the proposal network's working arrays for this many stay in cache
_MID_GREY = 0.5
_LEAST_GAMMA = 0.4
_WIDENED = np.array([1, 1, REFINEMENT_VIEW, 1])
_MIRRORED = np.array([1, -1, 1, 1, -1], np.float32)


def pyramid_scales(image_size: tuple[int, int], first: int) -> list[float]:
    """A pyramid's scales from level `first`, where level 0 is 1, until one window spans the picture."""
    last = math.floor(LEVELS_PER_OCTAVE * math.log2(min(image_size) / (PROPOSAL_SIDE - 2 * _OVERHANG + 1)))
    levels = (divmod(level, LEVELS_PER_OCTAVE) for level in range(first, last + 1))
    # In this form, scales an octave apart differ by a factor of exactly two.
    return [math.ldexp(2 ** (-step / LEVELS_PER_OCTAVE), -octave) for octave, step in levels]


def propose(
    proposal: Network,
    pyramid: Pyramid,
    cut: float,
    progress: Progress = silent,
    turn: int = 0,
    skipped: int = 0,
) -> Floats:
    """Poses (n, 4) of the candidates that lie `turn` quarter turns clockwise.

    The finest level is never scanned, as it is there for refinement; nor are `skipped` more.
    """
    found = [np.empty((0, 4))]
    levels, scales = pyramid.levels[1 + skipped :], pyramid.scales[1 + skipped :]
    areas = [level.size for level in levels]
    for done, (level, scale) in enumerate(zip(levels, scales, strict=True)):
        progress("Looking for faces", sum(areas[:done]), sum(areas))
        poses = _scan(proposal, np.rot90(level, turn), cut)
        found.append(turn_back(poses, (level.shape[1], level.shape[0]), turn) / [scale, scale, scale, 1])
    return np.concatenate(found)


def turn_back(poses: Floats, size: tuple[int, int], turn: int) -> Floats:
    """Poses (n, 4) in `np.rot90(picture, turn)` -> in the picture itself, whose size is (width, height)."""
    if not turn:
        return poses
    width, height = size
    x, y, side, tilt = poses.T
    x, y = {1: (width - y, x), 2: (width - x, height - y), 3: (y, height - x)}[turn % 4]
    return np.column_stack([x, y, side, tilt + turn * math.pi / 2])


def _scan(proposal: Network, level: Pixels, cut: float) -> Floats:
    """Poses (n, 4) in this level, from the windows that beat `cut` and their neighbours."""
    padded = np.pad(level, _OVERHANG, mode="edge")
    rows = (len(padded) - PROPOSAL_SIDE) // PROPOSAL_STRIDE + 1
    strips = (
        padded[None, some.start * PROPOSAL_STRIDE : (some.stop - 1) * PROPOSAL_STRIDE + PROPOSAL_SIDE]
        for some in blocks(rows, max(_STRIP_PIXELS // (PROPOSAL_STRIDE * padded.shape[1]), 24))
    )
    outputs = np.concatenate([run(proposal, strip.astype(np.float32))[0] for strip in strips])
    row, column = _peaks(outputs[..., 0], cut)
    windows = np.zeros((len(row), 4))
    windows[:, :2] = np.column_stack([column, row]) * PROPOSAL_STRIDE + PROPOSAL_SIDE / 2 - _OVERHANG
    windows[:, 2] = PROPOSAL_SIDE
    return corrected(windows, outputs[row, column, 1:])


def _peaks(scores: Floats, cut: float) -> tuple[Ints, Ints]:
    """Rows and columns of the scores above `cut` that none of their eight neighbours beats."""
    row, column = np.nonzero(scores > cut)
    steps = np.array([-1, 0, 1])
    rows = np.clip(row[:, None, None] + steps[:, None], 0, scores.shape[0] - 1)
    columns = np.clip(column[:, None, None] + steps, 0, scores.shape[1] - 1)
    peak = scores[row, column] >= scores[rows, columns].max(axis=(1, 2))
    return row[peak], column[peak]


def standardise(patches: Floats) -> Floats:
    """Patches (n, h, w) at one overall contrast, so that a dim face is judged as a bright one is."""
    return np.asarray(patches * (50 / (patches.std(axis=(1, 2), keepdims=True) + 2)))


def lift_shadows(patches: Floats) -> Floats:
    """Patches (n, h, w), the mostly dark ones under a gamma that brings their mean towards mid-grey."""
    shares = (patches + 1) / (patches.max(axis=(1, 2), keepdims=True) + 2)
    gamma = np.clip(math.log(_MID_GREY) / np.log(shares.mean(axis=(1, 2), keepdims=True)), _LEAST_GAMMA, 1)
    return np.asarray(np.where(gamma < 1, 255 * shares**gamma, patches))


def refine(
    refinement: Network,
    pyramid: Pyramid,
    poses: Floats,
    *,
    mirror: bool = False,
    brighten: bool = False,
    progress: Progress = silent,
) -> tuple[Floats, Floats]:
    """Scores (n,) and corrected poses (n, 4); with `mirror`, averaged with the mirror images'."""
    outputs = np.empty((len(poses), 5), np.float32)
    for some in blocks(len(poses), REFINEMENT_BATCH, "Checking faces", progress):
        patches = pyramid.patches(poses[some] * _WIDENED, REFINEMENT_SIDE)
        outputs[some] = _outputs(refinement, lift_shadows(patches) if brighten else patches, mirror)
    return outputs[:, 0], corrected(poses, outputs[:, 1:])


def refine_each(
    refinement: Network, pictures: Pixels, poses: Floats, *, mirror: bool = False
) -> tuple[Floats, Floats]:
    """As `refine`, for one pose in each of a batch of small pictures (n, height, width)."""
    outputs = _outputs(refinement, read_at(pictures, *grid(poses * _WIDENED, REFINEMENT_SIDE)), mirror)
    return outputs[:, 0], corrected(poses, outputs[:, 1:])


def _outputs(refinement: Network, patches: Floats, mirror: bool) -> Floats:
    """Patches (n, REFINEMENT_SIDE, REFINEMENT_SIDE) -> (n, 5)."""
    patches = standardise(patches)
    outputs = run(refinement, patches)[:, 0, 0]
    return (outputs + run(refinement, patches[:, :, ::-1])[:, 0, 0] * _MIRRORED) / 2 if mirror else outputs
