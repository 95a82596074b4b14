"""Tiles without a face, from scenes: at random, or wherever the networks go wrong."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageOps

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.detection.convnet import Network
from facetui.engine.detection.pyramid import Pyramid, rescale
from facetui.engine.detection.stages import PROPOSAL_SIDE, propose, pyramid_scales, refine
from training.examples import FACE_SIDE, TILE

_PORTRAIT_FACE = 130  # pixels in the side of a face whose parts are searched


def pyramids(scenes: Sequence[Image.Image], rng: np.random.Generator) -> Iterator[Pyramid]:
    """Each scene turned, zoomed and sometimes made a negative, so that every pass meets new mistakes."""
    for scene in scenes:
        scene = scene.rotate(90 * int(rng.choice([0, 0, 1, 2, 3])), expand=True)
        if rng.random() < 0.3:
            scene = ImageOps.invert(scene)
        scene = rescale(scene, rng.uniform(0.9, 1.5))
        if scales := pyramid_scales(scene.size, 0):
            yield Pyramid(scene, scales)


def random_tiles(pyramid: Pyramid, count: int, rng: np.random.Generator) -> Pixels:
    height, width = pyramid.levels[0].shape
    sides = PROPOSAL_SIDE * (min(height, width) / PROPOSAL_SIDE) ** (rng.random(count) ** 2)
    return _tiles(
        pyramid, np.column_stack([rng.random((count, 2)) * (width, height), sides, np.zeros(count)])
    )


def false_proposals(pyramid: Pyramid, proposal: Network, cut: float) -> Pixels:
    return _tiles(pyramid, propose(proposal, pyramid, cut))


def false_detections(
    pyramid: Pyramid, proposal: Network, refinement: Network, proposal_cut: float, cut: float
) -> Pixels:
    scores, poses = refine(refinement, pyramid, propose(proposal, pyramid, proposal_cut))
    return _tiles(pyramid, poses[scores > cut])


def head_parts(portrait: Image.Image, face: Floats, proposal: Network, cut: float) -> Pixels:
    """Ears, hair and single features of the face in a square (4,), wherever they pass for a whole face."""
    scale = min(_PORTRAIT_FACE / face[2], 1)
    portrait, face = rescale(portrait, scale), face * [scale, scale, scale, 1]
    pyramid = Pyramid(portrait, pyramid_scales(portrait.size, 0) or [1])
    poses = propose(proposal, pyramid, cut)
    small = poses[:, 2] < 0.45 * face[2]
    beside = np.hypot(*(poses[:, :2] - face[:2]).T) > 0.5 * face[2]
    return _tiles(pyramid, poses[small | beside])


def _tiles(pyramid: Pyramid, poses: Floats) -> Pixels:
    tiles = np.empty((len(poses), TILE, TILE), np.uint8)
    for some in blocks(len(poses), 64):
        tiles[some] = pyramid.patches(poses[some] * [1, 1, TILE / FACE_SIDE, 1], TILE).round()
    return tiles
