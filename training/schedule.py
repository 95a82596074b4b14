"""The order of training: learn, mine hard negatives, and learn from those."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.data.images import read_image
from facetui.engine.detection.convnet import Network
from facetui.engine.detection.landmarks import LANDMARK_SIDE
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import PROPOSAL_SIDE, REFINEMENT_SIDE, REFINEMENT_VIEW, refine_each
from training.descent import Batch, descend, detection_loss, regression_loss, untrained
from training.examples import CENTRED, TILE, View, distort
from training.faces import Faces, cut_faces, square_of
from training.labels import Label
from training.mining import false_detections, false_proposals, head_parts, pyramids, random_tiles
from training.shadows import shade, shading_maps
from training.sunglasses import add_sunglasses
from training.warping import Warp

# (side, stride, channels) for each layer.
PROPOSAL_PLAN = ((8, 4, 32), (2, 1, 16), (2, 1, 32), (3, 1, 16), (1, 1, 5))
REFINEMENT_PLAN = ((6, 2, 24), (4, 2, 48), (3, 1, 64), (4, 1, 128), (1, 1, 5))
LANDMARK_PLAN = ((4, 2, 24), (3, 2, 48), (3, 2, 64), (4, 1, 96), (1, 1, 10))

PROPOSAL_EXAMPLES = View(PROPOSAL_SIDE, 1, errors=(0.1, 0.1, 0.15, 0.3), least_share=0.8, standardised=False)
REFINEMENT_EXAMPLES = View(REFINEMENT_SIDE, REFINEMENT_VIEW, errors=(0.14, 0.14, 0.24, 0.45), least_share=0.2)
LANDMARK_EXAMPLES = View(LANDMARK_SIDE, 1, errors=(0.08, 0.08, 0.15, 0.25), least_share=0.5)

# Faces of each kind in a batch.
_FIRST_MIX = {"crop": 42, "profile": 6}
_MIX = {"crop": 28, "frontal": 9, "profile": 11}
_LANDMARK_MIX = {"crop": 24, "frontal": 30, "profile": 10}

_SHADED, _IN_SUNGLASSES = 0.2, 0.08  # shares of the faces
_LANDMARK_TILE = 54

Negatives = Sequence[tuple[Pixels, int]]
"""Stocks of tiles without an upright face, and how many of each go into a batch."""


class Trainer:
    def __init__(self, faces: Faces, seed: int, effort: float, report: Callable[[str], None]) -> None:
        self.faces, self.effort, self.report = faces, effort, report
        self.rng = np.random.default_rng(seed)
        self._shading = shading_maps(self.scaled(2000), self.rng)
        self._of_kind = {kind: np.flatnonzero(faces.kinds == kind) for kind in _MIX}

    def scaled(self, count: int) -> int:
        return max(round(count * self.effort), 1)

    def mine(self, scenes: Sequence[Image.Image], search: Callable[[Pyramid], Pixels], passes: int) -> Pixels:
        tiles = np.concatenate([search(each) for each in pyramids([*scenes] * self.scaled(passes), self.rng)])
        self.report(f"collected {len(tiles)} tiles without a face")
        return tiles

    def draw_faces(self, mix: Mapping[str, int]) -> Faces:
        """Random faces, some of them in sunglasses or under hard light."""
        kinds = [kind for kind in mix if len(self._of_kind[kind])]
        faces = self.faces.at(np.concatenate([self.rng.choice(self._of_kind[k], mix[k]) for k in kinds]))
        tiles, poses, landmarks, *_ = faces
        some = self.rng.random(len(tiles)) < _IN_SUNGLASSES
        tiles[some] = add_sunglasses(tiles[some], poses[some], landmarks[some], self.rng)
        some = (self.rng.random(len(tiles)) < _SHADED) & (faces.kinds != "profile")
        tiles[some] = shade(tiles[some], poses[some], self._shading, self.rng)
        return faces

    def draw_negatives(self, negatives: Negatives) -> Pixels:
        """Some are shaded as a face on its side or head would be, so that shadow alone is no evidence."""
        tiles = np.concatenate([self.rng.choice(stock, count) for stock, count in negatives if len(stock)])
        some = np.flatnonzero(self.rng.random(len(tiles)) < _SHADED / 2)
        poses = np.tile(CENTRED, (len(some), 1))
        poses[:, 3] = self.rng.uniform(0.4, 1.6, len(some)) * np.pi
        tiles[some] = shade(tiles[some], poses, self._shading, self.rng)
        return tiles

    def fit(
        self,
        network: Network,
        view: View,
        negatives: Negatives,
        steps: int,
        rate: float,
        mix: Mapping[str, int] = _MIX,
    ) -> None:
        def draw() -> Batch:
            faces, others = self.draw_faces(mix), self.draw_negatives(negatives)
            count = len(faces.tiles)
            # Portraits end close to the face. Scenery beyond their edge keeps that from being a cue.
            backed = faces.outside & (self.rng.random((count, 1, 1)) < 0.5)
            tiles = np.concatenate([np.where(backed, self.rng.choice(others, count), faces.tiles), others])
            poses = np.vstack([faces.poses, np.tile(CENTRED, (len(others), 1))])
            examples = distort(tiles, poses, view, self.rng)
            return Batch(examples.patches, examples.corrections[:count])

        loss = descend(network, draw, detection_loss, self.scaled(steps), rate)
        self.report(f"trained on {view.size}-pixel windows to a loss of {loss:.3f}")

    def realign(self, refinement: Network) -> None:
        """Re-estimate where each frontal face is.

        The crops are only roughly centred, and say nothing of tilt. The network has learnt their consensus,
        so its poses are more consistent than theirs, and training on them makes it steadier still.
        """
        tiles, poses, *_ = self.faces
        frontal = np.flatnonzero(self.faces.kinds != "profile")
        for block in blocks(len(frontal), 64):
            some = frontal[block]
            for _ in range(2):
                poses[some] = refine_each(refinement, tiles[some], poses[some], mirror=True)[1]
        # The crops define the square, so that its meaning cannot drift.
        poses[frontal] += CENTRED - np.median(poses[self._of_kind["crop"]], axis=0)


def train_detection(
    labels: Sequence[Label],
    scenes: Sequence[Image.Image],
    seed: int,
    effort: float,
    report: Callable[[str], None],
) -> tuple[Network, Network]:
    """The proposal and refinement networks. `scenes` are grey and show no face."""
    trainer = Trainer(cut_faces(labels, TILE), seed, effort, report)
    rng = trainer.rng
    proposal, refinement = untrained(PROPOSAL_PLAN, rng), untrained(REFINEMENT_PLAN, rng)
    turned = np.concatenate([np.rot90(trainer.faces.tiles, turns, (1, 2)) for turns in (1, 2, 3)])

    anything = trainer.mine(scenes, lambda pyramid: random_tiles(pyramid, 150, rng), 1)
    trainer.fit(proposal, PROPOSAL_EXAMPLES, [(anything, 80)], 1000, 0.03, _FIRST_MIX)
    easy = trainer.mine(scenes, lambda pyramid: false_proposals(pyramid, proposal, -0.5), 1)
    trainer.fit(refinement, REFINEMENT_EXAMPLES, [(anything, 20), (easy, 28)], 2000, 0.03, _FIRST_MIX)
    trainer.realign(refinement)

    trainer.fit(proposal, PROPOSAL_EXAMPLES, [(anything, 40), (easy, 40)], 2500, 0.02)
    harder = trainer.mine(scenes, lambda pyramid: false_proposals(pyramid, proposal, -1), 2)
    portraits = [label for label in labels if label.kind != "crop"]
    parts = np.concatenate([anything[:0], *(_head_parts(label, proposal) for label in portraits)])
    trainer.fit(
        proposal, PROPOSAL_EXAMPLES, [(anything, 16), (easy, 24), (harder, 44), (parts, 4)], 14000, 0.012
    )

    usual = [(anything, 4), (easy, 8), (turned, 8), (parts, 8)]
    trainer.fit(refinement, REFINEMENT_EXAMPLES, [*usual, (harder, 52)], 3000, 0.02)
    trainer.realign(refinement)
    hardest = anything[:0]
    for steps, rate in ((5000, 0.015), (8000, 0.008)):
        found = trainer.mine(scenes, lambda each: false_detections(each, proposal, refinement, -1, -2.5), 4)
        hardest = np.concatenate([hardest, found])
        trainer.fit(refinement, REFINEMENT_EXAMPLES, [*usual, (harder, 22), (hardest, 30)], steps, rate)
    return proposal, refinement


def _head_parts(label: Label, proposal: Network) -> Pixels:
    return head_parts(read_image(label.image).image.convert("L"), square_of(label), proposal, -1)


def train_landmarks(
    labels: Sequence[Label], seed: int, effort: float, report: Callable[[str], None]
) -> Network:
    faces = cut_faces(labels, _LANDMARK_TILE)
    squares = np.array([square_of(label) for label in labels])
    for index in np.flatnonzero(faces.kinds == "crop").tolist():  # the others were cut by their squares
        zoom = _LANDMARK_TILE / read_image(labels[index].image).image.width
        faces.poses[index] = squares[index] * [zoom, zoom, zoom, 1]
    trainer = Trainer(faces, seed, effort, report)
    network = untrained(LANDMARK_PLAN, trainer.rng)

    def draw() -> Batch:
        some = trainer.draw_faces(_LANDMARK_MIX)
        warp = Warp.random(some.landmarks, some.poses[:, 2], trainer.rng)
        examples = distort(some.tiles, some.poses, LANDMARK_EXAMPLES, trainer.rng, warp)
        return Batch(examples.patches, examples.landmark_outputs(warp.moved(some.landmarks)))

    loss = descend(network, draw, regression_loss, trainer.scaled(8000), 0.015)
    report(f"trained the landmarks to a loss of {loss:.3f}")
    return network
