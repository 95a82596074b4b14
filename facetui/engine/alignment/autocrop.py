"""Deciding whether a data set is made of photos or of face crops, and decoding it accordingly."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from facetui.engine.alignment.framing import (
    THUMBNAIL,
    TRUSTED,
    FromPhotos,
    LikeCrops,
    Whole,
    may_be_photos,
    photo_faces,
)
from facetui.engine.alignment.loading import STAGE, Loaded, load_like, main_faces, stacked
from facetui.engine.core.arrays import Flags
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.sampling import evenly
from facetui.engine.data.dataset import Dataset, sources
from facetui.engine.data.images import ImageError, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.recognition.recipe import Recipe

_VOTERS = 7  # pictures, to tell photos from crops


def load(dataset: Dataset, recipe: Recipe, progress: Progress = silent) -> Loaded:
    """Decode a data set that is to be learnt from; it decides the framing."""
    if recipe.crop == "never":
        return load_like(dataset, Whole(recipe.size), progress)
    if recipe.crop == "always" or _are_mostly_photos(sources(dataset)):
        return load_like(dataset, FromPhotos(recipe.size), progress)
    return _load_crops(dataset, Whole(recipe.size), progress)


def _are_mostly_photos(pictures: list[Source]) -> bool:
    votes = [_is_photo(pictures[each]) for each in evenly(np.arange(len(pictures)), _VOTERS)]
    return votes.count(True) > votes.count(False)


def _is_photo(source: Source) -> bool | None:
    """None if it cannot be read."""
    try:
        return bool(photo_faces(open_picture(source).image))
    except ImageError:
        return None


def _load_crops(dataset: Dataset, whole: Whole, progress: Progress) -> Loaded:
    """Pictures of a small size that most have are crops. Others are taken as a model of crops takes them."""
    pictures = sources(dataset)
    read = main_faces(pictures, whole, progress)
    loaded = stacked(dataset, read, whole)
    faces, entries = loaded.faces, loaded.entries

    def like(crops: Flags) -> LikeCrops:
        return LikeCrops.of(whole.size, faces.pixels, faces.shapes, faces.in_order(np.flatnonzero(crops)))

    sizes = list(map(tuple, faces.shapes.tolist()))
    usual = frozenset(
        size for size, n in Counter(sizes).items() if 2 * n > len(sizes) and max(size) <= TRUSTED
    )
    if not len(odd := np.flatnonzero([size not in usual for size in sizes])):
        return replace(loaded, framing=like(faces.usable))

    large = odd[faces.shapes[odd].max(axis=1) > THUMBNAIL]
    suspects = large[may_be_photos(faces.pixels[large])]
    verdicts = parallel_map(_is_photo, [pictures[entry] for entry in entries[suspects]], STAGE, progress)
    photos = np.array(list(compress(suspects, verdicts)), np.intp)
    is_crop = faces.usable.copy()
    is_crop[photos] = False
    is_crop &= replace(like(is_crop), usual_shapes=usual).show_faces(faces.pixels, faces.shapes)
    wary = replace(like(is_crop), usual_shapes=usual)
    cut = main_faces([pictures[entry] for entry in entries[photos]], wary, progress)
    for entry, face in zip(entries[photos], cut, strict=True):
        read[entry] = face
    return replace(stacked(dataset, read, wary), framing=like(is_crop))
