"""Recognition in uncropped photos, at the model's own thresholds. Each set is decoded once for each frame."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import facetui
from benchmarks.splits import RUNS, scratch, write_split
from benchmarks.timing import Row
from facetui.engine.core.arrays import Ints
from facetui.engine.core.progress import silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.dataset import open_dataset
from facetui.engine.embedders.faces import Faces
from facetui.engine.evaluation.of_pairs import evaluate_pairs
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Origin
from facetui.engine.recognition.answers import identify
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.loading import Loaded, load, load_like, load_to_enrol
from facetui.engine.recognition.model import Model, train
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.verdicts import Verdict

_SIZES = ((1, 1), (2, 1), (5, 1), (12, 10))  # people, and pictures of each
_GALLERIES = 20
_MIXED_GALLERIES, _MIXED_PHOTOS = 8, 5


def measure(data: Path) -> Iterator[Row]:
    recipe = Recipe()
    with own_threads():
        photos, half = _load_photos(data, recipe)
        yield _closed_set(data, photos, recipe)
        yield _pairs(data, half, recipe)
        yield from _small_galleries(photos, half, recipe, _SIZES)
        with scratch() as folder:
            for name, crops in (("yaleb-5", write_split(data, "yaleb-5", 0, folder)[0]), ("@sample",) * 2):
                shares = _mixed_galleries(load(open_dataset(crops), recipe), photos, recipe)
                yield _row(f"{name} and {_MIXED_PHOTOS} photos of one person", shares)
    yield from _reframed(data / "lfw_photos")


def small_galleries(data: Path, recipe: Recipe, sizes: Sequence[tuple[int, int]]) -> Iterator[Row]:
    with own_threads():
        yield from _small_galleries(*_load_photos(data, recipe), recipe, sizes)


def _load_photos(data: Path, recipe: Recipe) -> tuple[Loaded, Loaded]:
    photos = load(open_dataset(data / "lfw_photos"), recipe)
    return photos, load_like(open_dataset(data / "lfw_half"), photos.extractor)


def _small_galleries(
    photos: Loaded, half: Loaded, recipe: Recipe, sizes: Sequence[tuple[int, int]]
) -> Iterator[Row]:
    strangers = half.faces[~np.isin(half.names, photos.names)]
    for people, pictures in sizes:
        shares = [
            _small_gallery(photos, strangers, recipe, people, pictures, seed) for seed in range(_GALLERIES)
        ]
        yield _row(f"{people} x {pictures} photos", shares)


def _reframed(photos: Path) -> Iterator[Row]:
    """Rank-1 on copies of the photos, with ten of each person enrolled."""
    draw = random.Random(0)
    changes: dict[str, Callable[[Image.Image], Image.Image]] = {
        "as they are": lambda image: image,
        "cut to close-ups": lambda image: ImageOps.crop(image, image.width // 4),
        "turned by random quarter turns": lambda image: image.rotate(90 * draw.randrange(4)),
    }
    for title, change in changes.items():
        with scratch() as folder:
            for path in sorted(photos.glob("*/*.jpg")):
                (folder / path.parent.name).mkdir(exist_ok=True)
                change(Image.open(path)).save(folder / path.parent.name / f"{path.stem}.ppm")
            [result] = facetui.evaluate(folder, per_person=10, repeats=3, notice=lambda message: None).results
        yield f"lfw_photos {title}: rank-1", f"{result.figures['rank1']:.1%}"


def _closed_set(data: Path, photos: Loaded, recipe: Recipe) -> Row:
    errors = []
    for run in RUNS:
        with scratch() as folder:
            listed = open_dataset(write_split(data, "lfw-photos-10", run, folder)[0])
        wanted = {Path(each.path).name for each in listed.samples}
        enrolled = np.array([Path(image).name in wanted for image in photos.images])
        model = _trained(photos, recipe, np.flatnonzero(enrolled))
        best = model.matcher.distances(photos.faces[~enrolled]).argmin(axis=1)
        errors.append(np.mean(best != model.gallery.labels_of(photos.names)[~enrolled]))
    each_run = ", ".join(f"{each:.1%}" for each in errors)
    return "lfw-photos-10: error", f"{np.mean(errors):.1%} ({each_run})"


def _pairs(data: Path, half: Loaded, recipe: Recipe) -> Row:
    protocol = Protocol(pairs=str(data / "lfw_half_pairs.txt"))
    origin = Origin(half.dataset.source, str(protocol), 0, "")
    folds = evaluate_pairs(PictureSet([half]), protocol, recipe, origin, silent).pairs
    assert folds is not None
    each_fold = ", ".join(f"{folds.right[folds.fold == n].mean():.1%}" for n in np.unique(folds.fold))
    return "lfw_half pairs: accuracy", f"{folds.right.mean():.1%} ({each_fold})"


def _small_gallery(
    photos: Loaded, strangers: Faces, recipe: Recipe, people: int, pictures: int, seed: int
) -> tuple[float, float]:
    """The share of the enrolled people's other photos that are named rightly, and of strangers' at all."""
    enrolled, others = _draw(photos.names, people, pictures, seed)
    model = _trained(photos, recipe, enrolled)
    truth = model.gallery.labels_of(photos.names)[others]
    return _named_rightly(model, photos.faces[others], truth), _named_at_all(model, strangers)


def _mixed_galleries(crops: Loaded, photos: Loaded, recipe: Recipe) -> list[tuple[float, float]]:
    """As `_small_gallery`, for one person's photos among ready-made crops. The other people are strangers."""
    base = _trained(crops, recipe, np.arange(len(crops.faces)))
    to_enrol, shares = load_to_enrol(photos.dataset, base.extractor, gallery=base.gallery), []
    probes: Faces | None = None
    for seed in range(_MIXED_GALLERIES):
        enrolled, others = _draw(photos.names, 1, _MIXED_PHOTOS, seed)
        model = base.with_faces(to_enrol.faces[enrolled], [photos.names[each] for each in enrolled])
        probes = probes or load_like(photos.dataset, model.extractor).faces
        truth = model.gallery.labels_of(photos.names)
        shares.append(
            (_named_rightly(model, probes[others], truth[others]), _named_at_all(model, probes[truth < 0]))
        )
    return shares


def _draw(names: Sequence[str], people: int, pictures: int, seed: int) -> tuple[Ints, Ints]:
    """Some pictures of some people, and the rest of those people's."""
    draw = random.Random(seed)
    enrolled, others = [], []
    for person in draw.sample(sorted(set(names)), people):
        theirs = [place for place, name in enumerate(names) if name == person]
        draw.shuffle(theirs)
        enrolled += theirs[:pictures]
        others += theirs[pictures:]
    return np.array(enrolled), np.array(others)


def _trained(loaded: Loaded, recipe: Recipe, enrolled: Ints) -> Model:
    return train(Gallery.of(loaded.faces, loaded.names, enrolled), recipe, loaded.extractor)


def _named(model: Model, faces: Faces) -> Ints:
    """The label that each face is given, or -1."""
    return np.concatenate(
        [
            np.where(verdicts == Verdict.KNOWN, distances.argmin(axis=1), -1)
            for _, distances, verdicts in identify(model, faces)
        ]
    )


def _named_rightly(model: Model, faces: Faces, truth: Ints) -> float:
    return float(np.mean(_named(model, faces) == truth))


def _named_at_all(model: Model, faces: Faces) -> float:
    return float(np.mean(_named(model, faces) >= 0))


def _row(what: str, shares: Sequence[tuple[float, float]]) -> Row:
    own, strangers = np.transpose(shares)
    return (
        f"{what}: own photos named; strangers named (worst gallery)",
        f"{own.mean():.1%}; {strangers.mean():.1%} ({strangers.max():.1%})",
    )
