"""An experiment's pictures, decoded: the data set's, then those of a separate test set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facetui.engine.alignment.autocrop import load
from facetui.engine.alignment.faces import Faces
from facetui.engine.alignment.framing import Whole
from facetui.engine.alignment.loading import Loaded, load_like
from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress
from facetui.engine.data.dataset import Dataset, Skipped, sources
from facetui.engine.data.duplicates import NearDuplicate, aligned_correlation, near_duplicates, thumbnails_of
from facetui.engine.data.labels import connected, label, originals, places
from facetui.engine.data.pairs import Identities, Pairs, identities, read_pairs
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.splits import Pool
from facetui.engine.recognition.recipe import Recipe

_ALIKE = 0.8  # the edge correlation below which two cut faces are not from copies of one photo


@dataclass(frozen=True)
class PictureSet:
    parts: list[tuple[Dataset, Loaded]]

    @cached_property
    def faces(self) -> Faces:
        each = [loaded.faces for _, loaded in self.parts]
        return Faces.joined(each) if each[1:] else each[0]

    @property
    def cropped(self) -> bool:
        return self.parts[0][1].cropped

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(each for _, loaded in self.parts for each in loaded.skipped)

    @property
    def doubts(self) -> tuple[Skipped, ...]:
        return tuple(each for _, loaded in self.parts for each in loaded.doubts)

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue.of(self.faces.names, self.faces.images, self.faces.shown)

    @property
    def people(self) -> int:
        return len(self.catalogue.people)

    @cached_property
    def in_test_set(self) -> Flags:
        return np.arange(len(self.faces)) >= len(self.parts[0][1].faces)

    @cached_property
    def identical(self) -> Ints:
        """For each picture, the first whose face has the very same pixels."""
        return originals(self.faces.checksums.tolist())

    @cached_property
    def near_duplicates(self) -> list[NearDuplicate]:
        """Told by the whole pictures, so that neither the face size nor the framing matters."""
        faces, distinct = self.faces, np.unique(self.identical)
        thumbnails = np.concatenate([loaded.thumbnails for _, loaded in self.parts])
        found = []
        for pair in near_duplicates(thumbnails[distinct]):
            both = distinct[[pair.first, pair.second]]
            # Photos from a fixed camera can agree in everything but a small face.
            if faces.cut[both].all() and aligned_correlation(*thumbnails_of(faces.pixels[both])) < _ALIKE:
                continue
            found.append(NearDuplicate(int(both[0]), int(both[1]), pair.correlation))
        return found

    @cached_property
    def originals(self) -> Ints:
        """For each picture, the first that it is a copy of, directly or through others; usually itself."""
        links = ((first, second) for first, second, _ in self.near_duplicates)
        return connected(len(self.faces), links)[self.identical]

    @cached_property
    def pool(self) -> Pool:
        # Pictures are numbered before the unreadable ones go, so that a bad file shifts no other.
        numbers = [places(label(dataset.labels)[1])[loaded.entries] + 1 for dataset, loaded in self.parts]
        return Pool(self.catalogue.labels, np.concatenate(numbers), self.originals, self.in_test_set)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(
            (f"{part} {dataset.labels[entry]}", pictures[entry])
            for part, (dataset, loaded) in enumerate(self.parts)
            for pictures in [sources(dataset)]
            for entry in loaded.entries.tolist()
        )

    def pairs(self, path: str) -> tuple[Pairs, Identities]:
        """The pairs of a file and who is in each picture, both by the pictures' places in `faces`."""
        dataset, loaded = self.parts[0]
        pairs = read_pairs(path, dataset)
        if len(unread := np.setdiff1d(pairs.pictures, loaded.entries)):
            raise FacetuiError(
                f"{path} names {dataset.samples[unread[0]].path}, which cannot be read; mend it"
            )
        first, second = np.searchsorted(loaded.entries, [pairs.first, pairs.second])
        pairs = replace(pairs, first=first, second=second)
        return pairs, identities(pairs, self.faces.names)

    def notes(self, protocol: Protocol) -> list[str]:
        notes = [note for dataset, _ in self.parts for note in dataset.notes]
        return notes if protocol.pairs else notes + self.pool.notes(protocol)


def load_picture_set(
    dataset: Dataset, test: Dataset | None, recipe: Recipe, progress: Progress, framing: Whole | None = None
) -> PictureSet:
    """Decode `dataset`, by `framing` if there is one, and then `test` to match it."""
    loaded = load_like(dataset, framing, progress) if framing else load(dataset, recipe, progress)
    tested = [(test, load_like(test, loaded.framing, progress))] if test else []
    return PictureSet([(dataset, loaded), *tested])
