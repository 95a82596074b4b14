"""Learn `gradient`'s background models from CFP's frontal faces: `python -m training.background`."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import click
import numpy as np
from PIL import Image

from facetui.engine.alignment.cutting import PHOTO_FRAME, Frame, cut_face
from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.writing import replacing
from facetui.engine.data.images import open_picture
from facetui.engine.detection.boxes import Detection, Square
from facetui.engine.detection.trained import TrainedDetector
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.gradients import GradientEmbedder
from facetui.engine.recognition.background import (
    ANY_FRAMING,
    PHOTO_FRAMING,
    STATISTICS,
    Background,
    to_arrays,
)
from facetui.engine.recognition.index import Index, person_starts
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.projections.gradient import Gradient
from facetui.engine.recognition.recipe import Recipe

CFP_PEOPLE = range(1, 201)
"""Folds 1 to 4."""

_FOLDS = 3  # impostors are measured by trial models, each without the people of one fold
_WITHIN_RANK = 600
_BETWEEN_RANK = 140  # well under the number of people, so that nobody's mean lies in its span
_TAIL = (0.002, 0.05)  # the shares of impostors through which the normal distribution is fitted
# Each face is used as it is, and as a poorer photo of it would be.
_POOR_SIDES, _POOR_QUALITIES = (45, 120), (40, 90)
# Other framings run from a tight crop to a whole head, and each is tried on some of every person's faces.
_FRAMINGS, _FACES_PER_FRAMING = 16, 5
_WIDTHS, _ASPECTS, _SHIFTS = (0.65, 1.3), (1.0, 1.3), ((-0.03, -0.15), (0.03, 0.08))
_FRAMING_WEIGHT = 10  # the differences between framings count this many times, to be all but ignored


class Portrait(NamedTuple):
    image: Image.Image
    face: Detection
    person: int


class Framed(NamedTuple):
    """Faces that were all cut by one frame."""

    faces: Faces
    people: Ints  # ascending


def learn_backgrounds(portraits: Sequence[Portrait], seed: int) -> dict[str, Background]:
    """`portraits` has each person's together."""
    random = np.random.default_rng(seed)
    both = [each for portrait in portraits for each in (portrait, _degraded(portrait, random))]
    return {
        PHOTO_FRAMING: learn([_framed(both, PHOTO_FRAME)]),
        ANY_FRAMING: learn(list(_in_other_framings(both, random))),
    }


def learn(framings: Sequence[Framed]) -> Background:
    """The statistics of everyone, with the impostors of trial models that never saw those people."""
    trials = []
    for fold in range(_FOLDS):
        seen, unseen = [], []
        for faces, people in framings:
            out = people % _FOLDS == fold
            seen.append(Framed(faces[~out], people[~out]))
            unseen.append(Framed(faces[out], people[out]))
        trials.append(_impostors(_statistics(seen), seen[0].faces[:1], unseen))
    tails = [_normal_through_tail(np.concatenate(each)) for each in zip(*trials, strict=True)]
    return _statistics(framings)._replace(tails=np.array(tails))


def _statistics(framings: Sequence[Framed]) -> Background:
    residuals, centred, centres = [], [], []
    for faces, people in framings:
        means = _person_means(Framed(faces, people))
        residuals.append(faces.embeddings - means[np.unique(people, return_inverse=True)[1]])
        centres.append(means.mean(axis=0))
        centred.append(means - centres[-1])
    mean, rows, persons = np.mean(centres, axis=0), np.concatenate(residuals), np.concatenate(centred)
    shifts = np.array(centres) - mean
    within = rows.T @ rows / (len(rows) - len(persons)) + _FRAMING_WEIGHT * shifts.T @ shifts / len(shifts)
    between = persons.T @ persons / len(persons)
    return Background(mean, _factor(within, _WITHIN_RANK), _factor(between, _BETWEEN_RANK), np.zeros((2, 2)))


def _person_means(framed: Framed) -> Floats:
    groups = np.split(framed.faces.embeddings, person_starts(framed.people)[1:])
    return np.array([each.mean(axis=0, dtype=np.float32) for each in groups])


def _factor(covariance: Floats, rank: int) -> Floats:
    """(rank, length): the principal axes, each as long as its standard deviation."""
    variances, axes = np.linalg.eigh(covariance)
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:rank]
    return np.asarray((axes[:, kept] * np.sqrt(variances[kept])).T, np.float32)


def _impostors(background: Background, enrolled: Faces, framings: Sequence[Framed]) -> tuple[Floats, Floats]:
    """Distances to other people's pictures and to their means, in a model of the one `enrolled` face."""
    training = Training(Recipe(), enrolled, np.zeros(1, np.int32))
    projection = Gradient.fit_with(training, background).matcher.projection
    to_pictures, to_means = [], []
    for framed in framings:
        (faces, people), starts = framed, person_starts(framed.people)
        vectors = projection.project(faces)
        means = projection.project(replace(faces[starts], embeddings=_person_means(framed)))
        to_pictures.append(projection.search(vectors, Index.of_rows(vectors))[people[:, None] < people])
        to_means.append(projection.search(vectors, Index.of_rows(means))[people[:, None] != people[starts]])
    return np.concatenate(to_pictures), np.concatenate(to_means)


def _normal_through_tail(distances: Floats) -> tuple[float, float]:
    """The mean and standard deviation."""
    low, high = np.quantile(distances, _TAIL).tolist()
    low_score, high_score = map(NormalDist().inv_cdf, _TAIL)
    deviation = (high - low) / (high_score - low_score)
    return high - deviation * high_score, deviation


def _framed(portraits: Sequence[Portrait], frame: Frame) -> Framed:
    recipe = Recipe()
    pixels: Pixels = np.array([cut_face(image, face, frame, recipe.size) for image, face, _ in portraits])
    faces = Faces.of_pixels(pixels, GradientEmbedder(recipe).embed(pixels))
    people = np.array([each.person for each in portraits])
    return Framed(replace(faces, cut=np.ones(len(faces), bool)), people)


def _in_other_framings(portraits: Sequence[Portrait], random: np.random.Generator) -> Iterator[Framed]:
    """`portraits` has each photo and then its degraded copy."""
    people = np.array([each.person for each in portraits[::2]])
    for width in np.linspace(*_WIDTHS, _FRAMINGS).tolist():
        x, y = random.uniform(*_SHIFTS).tolist()
        own = (np.flatnonzero(people == person) for person in np.unique(people))
        photos = np.concatenate([random.permutation(each)[:_FACES_PER_FRAMING] for each in own])
        chosen = 2 * photos + random.integers(2, size=len(photos))
        frame = Frame(x, y, width, width * random.uniform(*_ASPECTS))
        yield _framed([portraits[each] for each in chosen], frame)


def _degraded(portrait: Portrait, random: np.random.Generator) -> Portrait:
    """Smaller, and compressed harder."""
    image, face, person = portrait
    x, y, side, tilt = face.pose
    scale = min(random.uniform(*_POOR_SIDES) / side, 1)
    size = round(image.width * scale), round(image.height * scale)
    file, quality = io.BytesIO(), int(random.integers(*_POOR_QUALITIES))
    image.resize(size, Image.Resampling.BILINEAR).save(file, "JPEG", quality=quality)
    assert face.landmarks is not None
    moved = face._replace(
        fitted=Square(x * scale, y * scale, side * scale, tilt), landmarks=face.landmarks * scale
    )
    return Portrait(Image.open(file), moved, person)


def _portraits(cfp: Path) -> Iterator[Portrait]:
    detector = TrainedDetector()
    for person in CFP_PEOPLE:
        if not (paths := sorted(cfp.glob(f"Data/Images/{person:03}/frontal/*.jpg"))):
            raise FacetuiError(f"{cfp} has no Data/Images/{person:03}/frontal; give CFP's own folder")
        for path in paths:
            image = open_picture(path).image
            for face in detector.find_to_recognise(image, main_only=True)[:1]:
                yield Portrait(image.convert("L"), face, person)


@click.command(context_settings={"show_default": True})
@click.argument("cfp", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), required=True, help=f"facetui reads {STATISTICS}."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes every random choice.")
def main(cfp: Path, output: str, seed: int) -> None:
    """Learn from the people of CFP's folds 1 to 4, cut out by the built-in detector."""
    try:
        arrays: dict[str, Any] = {}
        for name, background in learn_backgrounds(list(_portraits(cfp)), seed).items():
            arrays |= to_arrays(name, background)
        with replacing(output, OutputKind.ARRAYS) as stream:
            np.savez_compressed(stream, **arrays)
    except FacetuiError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
