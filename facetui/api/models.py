"""Training a model, changing it and asking it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from facetui.api.arguments import (
    Names,
    Notice,
    Pictures,
    datasets_of,
    labelled,
    model_of,
    name_of,
    names_of,
    one_of,
    require_read,
    tell,
    unlabelled,
    warn,
)
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.dataset import Dataset, InMemory, sources
from facetui.engine.data.samples import Source
from facetui.engine.embedders.faces import ChainedFaces
from facetui.engine.recognition import answers as recognition
from facetui.engine.recognition import bystanders, loading, modelfile
from facetui.engine.recognition import model as training
from facetui.engine.recognition.answers import Answer, Verification
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe
from facetui.engine.recognition.verdicts import Verdict

if TYPE_CHECKING:
    from facetui.engine.inspection.photos import Photo

__all__ = ["Verdict", "enroll", "forget", "load", "recognize", "save", "train", "verify"]


Method = str | Callable[..., Any]


@own_threads()
def train(
    pictures: Pictures,
    names: Names | None = None,
    *,
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **recipe: Any,
) -> Model:
    """Learn from a data set, or from pictures and their names. Further keywords are the recipe's options."""
    chosen, dataset = Recipe.of(recipe), labelled(pictures, names, person)
    return train_on(loading.load(dataset, chosen, progress, thumbnails=False), chosen, progress, notice)


def train_on(loaded: loading.Loaded, recipe: Recipe, progress: Progress, notice: Notice) -> Model:
    """Learn from pictures that are already decoded. A decorator here would keep `loaded` alive."""
    gallery, extractor, notes = _gallery([loaded], recipe, notice), loaded.extractor, loaded.dataset.notes
    repeats = int(loaded.faces.usable.sum()) - len(gallery.faces)
    del loaded  # the gallery is a second copy of the faces
    model = training.train(gallery, recipe, extractor, progress)
    for note in (*notes, *model.notes):
        notice(note)
    if repeats:
        notice(f"copies of a picture, enrolled once: {repeats:,}")
    return model


def _gallery(
    parts: list[loading.Loaded], recipe: Recipe, notice: Notice, enrolled: Gallery | None = None
) -> Gallery:
    """Of the faces that are already `enrolled` and of new pictures, whose troubles are told."""
    stacks, names = ([enrolled.enrolled], [*enrolled.names]) if enrolled else ([], [])
    candidates = []
    for part in parts:
        if part.candidates is not None:
            candidates.append(part.candidates.shifted(len(names)))
        stacks.append(part.faces)
        names += part.names
    replaced: dict[str, str] = {}
    try:
        gallery, replaced = bystanders.gallery_of(
            ChainedFaces(*stacks), names, bystanders.joined(candidates), recipe, parts[0].extractor.embedder
        )
    finally:  # they explain a gallery that is refused, too
        for part in parts:
            tell(notice, part.skipped, part.doubts_beside(replaced))
    for note in replaced.values():
        notice(note)
    return gallery


def load(path: StrPath, method: Method | None = None, *, provider: str | None = None) -> Model:
    """Open a model file. Nothing that it names is imported or downloaded.

    A model that was made with your own code answers only if you name that `method` again. For one that was
    made with a network's file, `method` can say where that file now lies.
    """
    return confirmed(modelfile.load_model(path), method, provider)


@own_threads()
def save(model: Model, path: StrPath) -> Model:
    """Write a model file, and give the model that is now in it.

    If the model was loaded from that file and others have changed it since, their changes are kept too.
    """
    return modelfile.save_model(model, path)


@own_threads()
def update(
    path: StrPath, change: Callable[[Model], Model], method: Method | None = None, provider: str | None = None
) -> tuple[Model, Model]:
    """Load, change and save, while any other change to the same file waits. Gives the old and new models."""
    return modelfile.update_model(path, lambda model: change(confirmed(model, method, provider)))


def confirmed(model: Model, method: Method | None, provider: str | None) -> Model:
    """A loaded model, with what its user has said of its method. See `load`."""
    recipe = model.recipe.confirmed(method, provider)
    return replace(model, recipe=recipe, aligner=replace(model.aligner, provider=recipe.provider))


def with_thresholds(model: Model, recipe: Recipe) -> Model:
    """The same model with this recipe's thresholds. Nothing is trained."""
    own = replace(model.recipe, threshold=recipe.threshold, verify_threshold=recipe.verify_threshold)
    return replace(model, recipe=own)


@own_threads()
def enroll(
    model: Model | StrPath,
    pictures: Pictures,
    name: str | int | None = None,
    *,
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
) -> Model:
    """A new model that also has these pictures: all as `name`, or as their data sets name them."""
    model, name = model_of(model), None if name is None else name_of(name)
    parts: list[loading.Loaded] = []
    enrolled = replace(model.gallery, enrolled=model.faces_to_learn_from(progress))
    for dataset in datasets_of(pictures, person) if name is None else unlabelled(pictures):
        if name is None:
            _require_names(dataset, person)
        else:
            dataset = replace(
                dataset, samples=tuple(replace(each, person=name) for each in dataset.samples), notes=()
            )
        loaded = loading.load_to_enrol(dataset, model.extractor, progress, enrolled)
        model.require_comparable(loaded.faces)
        for note in dataset.notes:
            notice(note)
        parts.append(loaded)
    gallery = _gallery(parts, model.recipe, notice, enrolled)
    if not any(each.faces.usable.any() for each in parts):
        raise FacetuiError(f"no face was found to enrol in {parts[0].images[0]}; use a clear, upright face")
    return model.with_gallery(gallery, progress)


@own_threads()
def enroll_detected(model: Model, photo: "Photo", face: int, name: str, progress: Progress = silent) -> Model:
    """A new model that also has face number `face` of a photo that `detect` searched with `model`."""
    return model.with_faces(photo.to_enrol(face), [name_of(name)], progress)


@own_threads()
def forget(model: Model | StrPath, names: str | int | Names, *, progress: Progress = silent) -> Model:
    """A new model that has learnt nothing from these people."""
    return model_of(model).without(names_of(names), progress)


@own_threads()
def recognize(
    model: Model | StrPath,
    pictures: Pictures,
    *,
    top: int = 5,
    threshold: float | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
) -> list[Answer]:
    """An answer for each face, a picture's main face first.

    An unreadable picture inside a data set is skipped; one that is given by itself is an error.
    """
    model = model_of(model)
    if top < 1:
        raise FacetuiError(f"--top must be at least 1, not {top}")
    if threshold is not None:
        model = replace(model, recipe=replace(model.recipe, threshold=threshold))
    datasets = unlabelled(pictures)
    answers, unread = recognition.recognize(
        model, [s for each in datasets for s in sources(each)], top, progress
    )
    require_read(datasets, unread)
    tell(notice, [*(each for dataset in datasets for each in dataset.skipped), *unread])
    return answers


@own_threads()
def verify(
    model: Model | StrPath,
    picture: Source,
    other: Source | None = None,
    *,
    name: str | int | None = None,
    threshold: float | None = None,
) -> Verification:
    """Whether a picture shows the enrolled person `name`, or the same person as the `other` picture."""
    model = model_of(model)
    if threshold is not None:
        model = replace(model, recipe=replace(model.recipe, verify_threshold=threshold))
    if other is not None and name is None:
        return recognition.verify_pair(model, one_of(picture), one_of(other))
    if other is None and name is not None:
        return recognition.verify_name(model, one_of(picture), name_of(name))
    raise FacetuiError("give either a second picture or a name (--as NAME) to verify against")


def _require_names(dataset: Dataset, pattern: str | None) -> None:
    if isinstance(dataset, InMemory) or (dataset.single and pattern is None):
        raise FacetuiError(f"say who is in {dataset.source} with --as NAME")
    names = dataset.labels
    if dataset.notes and pattern is None and len(set(names)) == len(names) and all(map(str.isdigit, names)):
        raise FacetuiError(
            f"the pictures in {dataset.source} are only numbered: if they show one person give --as NAME, "
            r"and if each number is a person give --person '\d+'"
        )
