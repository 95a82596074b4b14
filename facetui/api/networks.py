"""Pretrained networks: their files, and the embeddings that they give."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from facetui.api.arguments import Names, Notice, Pictures, labelled, tell, warn
from facetui.engine.alignment.aligners import EmbeddingAligner, PhotoAligner
from facetui.engine.alignment.choosing import choose_aligner
from facetui.engine.core import weights as files
from facetui.engine.core.arrays import Flags, Floats
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.settings import Size
from facetui.engine.core.threads import own_threads
from facetui.engine.core.writing import replacing
from facetui.engine.data.dataset import Dataset, InMemory, sources
from facetui.engine.embedders.extraction import Extractor, embeddings_of
from facetui.engine.embedders.remote import on_executor
from facetui.engine.recognition.loading import Loaded, load_like, load_to_enrol, open_embedder, whole_aligner
from facetui.engine.recognition.recipe import Recipe

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GLANCE = Size(16, 16)  # beside a network, the grey cut only shows whether a face is flat
_OWN_ARRAYS = ("embeddings", "labels", "paths", "face_found", "method")


class WeightsFile(NamedTuple):
    name: str  # hf:OWNER/REPO/FILE
    path: str | None  # None if it is not on this machine
    state: str  # ready, missing or altered


def weights(
    names: str | Iterable[str] = (), *, download: bool = False, progress: Progress = silent
) -> list[WeightsFile]:
    """Where the files of `deep` are; or those of models named hf:OWNER/REPO/FILE, and of their detector.

    With `download`, those that are not ready are fetched. Nothing else downloads.
    """
    named = [files.HubFile.parse(name) for name in ([names] if isinstance(names, str) else names)]
    wanted = [*named, files.YUNET] if named else list(files.BUILT_IN)
    if download:
        files.download(wanted, progress)
    found = []
    for each in wanted:
        path = files.locate(each)
        state = "missing" if path is None else "ready" if files.is_intact(each, path) else "altered"
        found.append(WeightsFile(str(each), None if path is None else str(path), state))
    return found


@dataclass(frozen=True)
class EmbeddedSet:
    """A row for each picture that could be read."""

    recipe: Recipe
    embeddings: Floats  # (pictures, length)
    labels: list[str]
    paths: list[str]
    face_found: Flags  # where it is False, the embedding is of the whole picture
    attributes: dict[str, list[str]]  # a list's further columns

    def to_json(self) -> dict[str, Any]:
        return {
            "method": self.recipe.method,
            "images": len(self.paths),
            "people": len(set(self.labels)),
            "length": self.embeddings.shape[1],
            "without_a_face": [self.paths[row] for row in np.flatnonzero(~self.face_found)],
            "attributes": list(self.attributes),
        }

    def save(self, path: StrPath) -> None:
        """Write the .npz file that `scores` reads."""
        arrays: dict[str, Any] = {
            "embeddings": self.embeddings,
            "labels": np.array(self.labels, str),
            "paths": np.array(self.paths, str),
            "face_found": self.face_found,
            "method": np.array(self.recipe.method),
        }
        for title, values in self.attributes.items():
            is_taken = title.lower() in (*_OWN_ARRAYS, "file", "allow_pickle")  # the last two are savez's
            arrays[f"attribute_{title}" if is_taken else title] = np.array(values, str)
        with replacing(path, OutputKind.ARRAYS) as stream:
            np.savez(stream, **arrays)


@own_threads()
def embed(
    pictures: Pictures,
    names: Names | None = None,
    *,
    person: str | None = None,
    executor: "Executor | None" = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **recipe: Any,
) -> EmbeddedSet:
    """Each picture's main face as its method's embedder sees it, before anything is learnt from a gallery.

    Further keywords are the recipe's options. The method is `deep` unless one is given.
    With an `executor`, its workers read and embed the pictures.
    """
    chosen = Recipe.of(recipe | {"method": recipe.get("method") or "deep"})
    dataset = labelled(pictures, names, person)
    with on_executor(executor):
        loaded = _main_faces(dataset, chosen, progress)
    tell(notice, loaded.skipped, loaded.doubts)
    for note in dataset.notes:
        notice(note)
    samples = [dataset.samples[row] for row in loaded.rows]
    titles = dict.fromkeys(title for sample in samples for title in sample.attributes)
    # The file may be read from any folder.
    paths = (
        loaded.images
        if isinstance(dataset, InMemory)
        else [str(Path(each).absolute()) for each in loaded.images]
    )
    return EmbeddedSet(
        chosen,
        embeddings_of(loaded.faces, loaded.extractor.embedder),
        loaded.names,
        paths,
        loaded.faces.usable,
        {title: [sample.attributes.get(title, "") for sample in samples] for title in titles},
    )


def _main_faces(dataset: Dataset, recipe: Recipe, progress: Progress) -> Loaded:
    """As for training, but a photo's other faces, which could only matter to a gallery, are not sought."""
    embedder = open_embedder(recipe)
    aligner = choose_aligner(sources(dataset), recipe.crop, whole_aligner(recipe))
    if not isinstance(aligner, PhotoAligner):
        return load_to_enrol(dataset, Extractor(aligner, embedder), progress)
    quicker = EmbeddingAligner(
        _GLANCE if embedder.colour else aligner.size, aligner.detector_name, aligner.provider
    )
    return load_like(dataset, Extractor(quicker, embedder), progress)
