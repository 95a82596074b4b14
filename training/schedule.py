"""The order of training: learn, look for mistakes, and learn from those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.detection.convnet import Network
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import JUDGE_SIDE, JUDGE_VIEW, SCOUT_SIDE, examine_each, standardise
from facetui.engine.detection.trained import Networks
from training.descent import Batch, descend, untrained
from training.examples import CENTRED, View, distort
from training.mining import judge_mistakes, pyramids, random_tiles, scout_mistakes

# (side, stride, channels) for each layer.
SCOUT_PLAN = ((8, 4, 32), (2, 1, 16), (2, 1, 32), (3, 1, 16), (1, 1, 5))
JUDGE_PLAN = ((6, 2, 24), (4, 2, 48), (3, 1, 64), (4, 1, 128), (1, 1, 5))

SCOUT_EXAMPLES = View(SCOUT_SIDE, 1, errors=(0.1, 0.1, 0.15, 0.3), least_share=0.8)
JUDGE_EXAMPLES = View(JUDGE_SIDE, JUDGE_VIEW, errors=(0.14, 0.14, 0.24, 0.45), least_share=0.2)

FACES_PER_BATCH = 48
OTHERS_PER_BATCH = 80


@dataclass
class Course:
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
                standardise(patches) if view is JUDGE_EXAMPLES else patches, corrections[: len(chosen)]
            )

        loss = descend(network, draw, max(round(steps * self.effort), 1), rate)
        self.report(f"trained the {'judge' if view is JUDGE_EXAMPLES else 'scout'} to a loss of {loss:.3f}")

    def realign(self, judge: Network) -> None:
        """Take the judge's word for where each face is.

        The tiles are only roughly centred, and say nothing of tilt. The judge has learnt what they agree on,
        so its poses are more consistent than theirs, and training on them makes it steadier still.
        """
        for some in blocks(len(self.faces), 64):
            for _ in range(2):
                self.poses[some] = examine_each(judge, self.faces[some], self.poses[some], mirror=True)[1]
        self.poses += CENTRED - np.median(self.poses, axis=0)  # so that the square's meaning cannot drift


def train(
    faces: Pixels, scenes: Sequence[Image.Image], seed: int, effort: float, report: Callable[[str], None]
) -> Networks:
    """Both networks, from face tiles and grey scenes without faces. `effort` scales the number of steps."""
    rng = np.random.default_rng(seed)
    course = Course(faces, np.tile(CENTRED, (len(faces), 1)), scenes, rng, effort, report)
    scout, judge = untrained(SCOUT_PLAN, rng), untrained(JUDGE_PLAN, rng)

    anything = course.mine(lambda pyramid: random_tiles(pyramid, 150, rng))
    course.teach(scout, SCOUT_EXAMPLES, [anything], 800, 0.03)
    easy = course.mine(lambda pyramid: scout_mistakes(pyramid, scout, -1))
    course.teach(judge, JUDGE_EXAMPLES, [anything, easy], 1500, 0.03)
    course.realign(judge)

    course.teach(scout, SCOUT_EXAMPLES, [anything, easy], 2000, 0.02)
    harder = course.mine(lambda pyramid: scout_mistakes(pyramid, scout, -1.5), passes=2)
    course.teach(scout, SCOUT_EXAMPLES, [anything, easy, harder], 6000, 0.012)
    course.teach(judge, JUDGE_EXAMPLES, [easy, harder], 2000, 0.02)
    course.realign(judge)

    hardest = course.mine(lambda pyramid: judge_mistakes(pyramid, scout, judge, -2, -2.5), passes=4)
    course.teach(judge, JUDGE_EXAMPLES, [easy, harder, hardest], 6000, 0.015)
    return Networks(scout, judge)
