"""The order of training: learn, look for mistakes, and learn from those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.detection.convnet import Network
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import (
    PROPOSAL_SIDE,
    REFINEMENT_SIDE,
    REFINEMENT_VIEW,
    refine_each,
    standardise,
)
from facetui.engine.detection.trained import Networks
from training.descent import Batch, descend, untrained
from training.examples import CENTRED, View, distort
from training.mining import false_detections, false_proposals, pyramids, random_tiles

# (side, stride, channels) for each layer.
PROPOSAL_PLAN = ((8, 4, 32), (2, 1, 16), (2, 1, 32), (3, 1, 16), (1, 1, 5))
REFINEMENT_PLAN = ((6, 2, 24), (4, 2, 48), (3, 1, 64), (4, 1, 128), (1, 1, 5))

PROPOSAL_EXAMPLES = View(PROPOSAL_SIDE, 1, errors=(0.1, 0.1, 0.15, 0.3), least_share=0.8)
REFINEMENT_EXAMPLES = View(REFINEMENT_SIDE, REFINEMENT_VIEW, errors=(0.14, 0.14, 0.24, 0.45), least_share=0.2)

FACES_PER_BATCH = 48
OTHERS_PER_BATCH = 80


@dataclass
class Trainer:
    faces: Pixels  # (n, TILE, TILE)
    poses: Floats  # (n, 4): where each face is in its tile
    scenes: Sequence[Image.Image]
    rng: np.random.Generator
    effort: float
    report: Callable[[str], None]

    def mine(self, search: Callable[[Pyramid], Pixels], passes: int = 1) -> Pixels:
        scenes = pyramids(list(self.scenes) * passes, self.rng)
        tiles = np.concatenate([search(pyramid) for pyramid in scenes])
        self.report(f"collected {len(tiles)} tiles without a face")
        return tiles

    def teach(self, network: Network, view: View, stocks: Sequence[Pixels], steps: int, rate: float) -> None:
        """Each batch has faces, and an equal share from each stock of tiles without one."""
        stocks = [stock for stock in stocks if len(stock)]

        def draw() -> Batch:
            chosen = self.rng.integers(len(self.faces), size=FACES_PER_BATCH)
            others = [self.rng.choice(stock, OTHERS_PER_BATCH // len(stocks)) for stock in stocks]
            tiles = np.concatenate([self.faces[chosen], *others])
            poses = np.tile(CENTRED, (len(tiles), 1))
            poses[: len(chosen)] = self.poses[chosen]
            patches, corrections = distort(tiles, poses, view, self.rng)
            return Batch(
                standardise(patches) if view is REFINEMENT_EXAMPLES else patches, corrections[: len(chosen)]
            )

        loss = descend(network, draw, max(round(steps * self.effort), 1), rate)
        self.report(f"trained to a loss of {loss:.3f}")

    def realign(self, refinement: Network) -> None:
        """Re-estimate where each face is.

        The tiles are only roughly centred, and say nothing of tilt. The network learnt their consensus,
        so its poses are more consistent than theirs, and training on them makes it steadier still.
        """
        for some in blocks(len(self.faces), 64):
            for _ in range(2):
                self.poses[some] = refine_each(refinement, self.faces[some], self.poses[some], mirror=True)[1]
        self.poses += CENTRED - np.median(self.poses, axis=0)  # so that the square's meaning cannot drift


def train(
    faces: Pixels, scenes: Sequence[Image.Image], seed: int, effort: float, report: Callable[[str], None]
) -> Networks:
    """Both networks, from face tiles and grey scenes without faces. `effort` scales the number of steps."""
    rng = np.random.default_rng(seed)
    trainer = Trainer(faces, np.tile(CENTRED, (len(faces), 1)), scenes, rng, effort, report)
    proposal, refinement = untrained(PROPOSAL_PLAN, rng), untrained(REFINEMENT_PLAN, rng)

    anything = trainer.mine(lambda pyramid: random_tiles(pyramid, 150, rng))
    trainer.teach(proposal, PROPOSAL_EXAMPLES, [anything], 800, 0.03)
    easy = trainer.mine(lambda pyramid: false_proposals(pyramid, proposal, -1))
    trainer.teach(refinement, REFINEMENT_EXAMPLES, [anything, easy], 1500, 0.03)
    trainer.realign(refinement)

    trainer.teach(proposal, PROPOSAL_EXAMPLES, [anything, easy], 2000, 0.02)
    harder = trainer.mine(lambda pyramid: false_proposals(pyramid, proposal, -1.5), passes=2)
    trainer.teach(proposal, PROPOSAL_EXAMPLES, [anything, easy, harder], 6000, 0.012)
    trainer.teach(refinement, REFINEMENT_EXAMPLES, [easy, harder], 2000, 0.02)
    trainer.realign(refinement)

    hardest = trainer.mine(
        lambda pyramid: false_detections(pyramid, proposal, refinement, -2, -2.5), passes=4
    )
    trainer.teach(refinement, REFINEMENT_EXAMPLES, [easy, harder, hardest], 6000, 0.015)
    return Networks(proposal, refinement)
