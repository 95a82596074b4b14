"""Saving a model to a file that someone else has changed since it was loaded: a three-way merge."""

from dataclasses import replace

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.embedders.faces import ChainedFaces
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.model import FileContents, Model
from facetui.engine.recognition.recipe import Recipe

_THRESHOLDS = ("threshold", "verify_threshold")


def contents_of(model: Model) -> FileContents:
    gallery = model.gallery
    return FileContents(model.recipe, gallery.people, gallery.labels, gallery.enrolled.ids.copy())


def merged(ours: Model, base: FileContents, theirs: Model, name: str) -> Model:
    """Our model with the changes that turned the file's `base` into `theirs`; ours itself if there are none.

    Where the two sides' changes contradict each other, it raises, and the file `name` is left as it is.
    """
    before, mine, yours = _entries(base), _entries(contents_of(ours)), _entries(contents_of(theirs))
    if yours == before and _stored(theirs.recipe) == _stored(base.recipe):
        return ours

    def conflict(what: str) -> FacetuiError:
        return FacetuiError(
            f"{name} was changed after this model was loaded: {what}. Nothing was saved; "
            "save under another name, or load it again and repeat your changes"
        )

    pipelines = [
        (
            _stored(replace(each.recipe, threshold=None, verify_threshold=None)),
            each.aligner.kind,
            each.weights_sha256,
        )
        for each in (ours, theirs)
    ]
    if pipelines[0] != pipelines[1]:
        raise conflict(f"it was trained again, as {theirs.recipe.label}")
    for added, other in ((mine - before, theirs), (yours - before, ours)):
        forgotten = set(base.people) - set(other.gallery.people)
        if disputed := forgotten & {person for person, _ in added}:
            raise conflict(f"one side forgot {min(disputed)}, and the other enrolled more pictures of them")
    if not (kept := (mine & yours) | (mine - before) | (yours - before)):
        raise conflict("between the two sides, everyone is forgotten")

    faces = ChainedFaces(ours.faces_to_learn_from(), theirs.faces_to_learn_from())
    names = [*ours.gallery.names, *theirs.gallery.names]
    chosen = np.flatnonzero([entry in kept for entry in zip(names, faces.ids.tolist(), strict=True)])
    unchanged_by_us = [
        each for each in _THRESHOLDS if getattr(ours.recipe, each) == getattr(base.recipe, each)
    ]
    recipe = replace(ours.recipe, **{each: getattr(theirs.recipe, each) for each in unchanged_by_us})
    # It knows more of the file than the models that it comes from do, so it starts a record of its own.
    return replace(ours, recipe=recipe, files={}).with_gallery(Gallery.of(faces, names, chosen))


def _entries(contents: FileContents) -> set[tuple[str, int]]:
    """Each face as its person and its id."""
    faces = zip(contents.labels.tolist(), contents.ids.tolist(), strict=True)
    return {(contents.people[label], face) for label, face in faces}


def _stored(recipe: Recipe) -> dict[str, object]:
    """The recipe without what belongs to one machine: its processor, and where the user's weights lie."""
    return recipe.to_json() | {"provider": None, "method": recipe.is_own_model or recipe.method}
