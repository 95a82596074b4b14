"""An experiment's pictures, decoded: the data set's, then those of a separate test set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from PIL import Image

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress
from facetui.engine.data.duplicates import NearDuplicate, aligned_correlation, near_duplicates, thumbnails_of
from facetui.engine.data.folders import Skipped
from facetui.engine.data.labels import connected, label, originals, places
from facetui.engine.data.pairs import Identities, Pairs, identities, read_pairs
from facetui.engine.data.samples import Altered
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.extraction import Extractor
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.interface import Embedder
from facetui.engine.evaluation.attributes import Attributes
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.measuring import measure
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.splits import Pool
from facetui.engine.recognition.bystanders import gallery_of
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.loading import Loaded, load_again
from facetui.engine.recognition.recipe import Recipe

_ALIKE = 0.8  # the edge correlation below which two cut faces are not from copies of one photo


@dataclass(frozen=True)
class PictureSet:
    parts: list[Loaded]

    @cached_property
    def faces(self) -> Faces:
        return Faces.joined([loaded.faces for loaded in self.parts])

    @cached_property
    def names(self) -> list[str]:
        return [name for loaded in self.parts for name in loaded.names]

    @cached_property
    def images(self) -> list[str]:
        return [image for loaded in self.parts for image in loaded.images]

    @property
    def extractor(self) -> Extractor:
        return self.parts[0].extractor

    @property
    def seconds_to_embed(self) -> float:
        """For one face. A method's times include it, though each face is embedded only once."""
        return sum(loaded.embedding_seconds for loaded in self.parts) / len(self.faces)

    def gallery(self, recipe: Recipe, enrolled: Ints) -> tuple[Gallery, list[str]]:
        """Of the `enrolled` pictures, with notes on those whose main face is not their person's."""
        candidates, embedder = self.parts[0].candidates, self.extractor.embedder
        gallery, replaced = gallery_of(self.faces, self.names, candidates, recipe, embedder, enrolled)
        return gallery, list(replaced.values())

    def embedded_by(self, embedder: Embedder, progress: Progress) -> "PictureSet":
        """With the embeddings of another embedder of grey faces."""
        again = PictureSet([loaded.embedded_by(embedder, progress) for loaded in self.parts])
        # These are slow to work out, and owe nothing to the embeddings.
        vars(again).update(
            {name: vars(self)[name] for name in vars(self).keys() & {"near_duplicates", "fingerprint"}}
        )
        return again

    @property
    def cropped(self) -> bool:
        return self.parts[0].cropped

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return tuple(each for loaded in self.parts for each in loaded.skipped)

    @property
    def doubts(self) -> tuple[Skipped, ...]:
        return tuple(each for loaded in self.parts for each in loaded.doubts)

    @cached_property
    def attributes(self) -> Attributes:
        """Those that are measured wait until they are asked for."""
        given = [
            loaded.dataset.samples[place.picture].attributes
            for loaded in self.parts
            for place in loaded.places
        ]
        faces, all_places = self.faces, [place for loaded in self.parts for place in loaded.places]
        return Attributes.of_rows(given, cache(lambda name: measure(name, faces, all_places)))

    def face(self, picture: int) -> LocatedFace:
        own, tested = self.parts[0], self.parts[-1]
        return own.face(picture) if picture < len(own.faces) else tested.face(picture - len(own.faces))

    def altered(
        self, rows: Ints, change: Callable[[Image.Image], Image.Image], progress: Progress
    ) -> tuple[Faces, Callable[[int], LocatedFace]]:
        """The faces at these ascending `rows`, from pictures that are changed and then read as they were."""
        stacks, start = [], 0
        origins: list[tuple[Altered, Box | None]] = []
        for loaded in self.parts:
            own = rows[(rows >= start) & (rows < start + len(loaded.faces))] - start
            start += len(loaded.faces)
            if len(own):
                changed = [Altered(loaded.pictures[row], change) for row in loaded.rows[own].tolist()]
                stack, boxes = load_again(loaded, changed, progress)
                stacks.append(stack)
                origins += zip(changed, boxes, strict=True)
        faces = Faces.joined(stacks)
        return faces, lambda row: self.extractor.located(faces, row, *origins[row])

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue.of(self.names, self.images, self.face, self.attributes)

    @property
    def people(self) -> int:
        return len(self.catalogue.people)

    @cached_property
    def in_test_set(self) -> Flags:
        return np.arange(len(self.faces)) >= len(self.parts[0].faces)

    @cached_property
    def identical(self) -> Ints:
        """For each picture, the first whose face has the very same pixels."""
        return originals(self.faces.ids.tolist())

    @cached_property
    def near_duplicates(self) -> list[NearDuplicate]:
        """Told by the whole pictures, so that neither the face size nor the framing matters."""
        faces, distinct = self.faces, np.unique(self.identical)
        thumbnails = np.concatenate([loaded.thumbnails for loaded in self.parts])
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
        numbers = [places(label(loaded.dataset.labels)[1])[loaded.rows] + 1 for loaded in self.parts]
        return Pool(
            self.catalogue.labels, np.concatenate(numbers), self.originals, self.in_test_set, self.attributes
        )

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(
            (f"{part} {loaded.dataset.labels[row]}", loaded.pictures[row])
            for part, loaded in enumerate(self.parts)
            for row in loaded.rows.tolist()
        )

    def pairs(self, path: str) -> tuple[Pairs, Identities]:
        """The pairs of a file and who is in each picture, both by the pictures' places in `faces`."""
        loaded, dataset = self.parts[0], self.parts[0].dataset
        pairs = read_pairs(path, dataset)
        if len(unread := np.setdiff1d(pairs.pictures, loaded.rows)):
            raise FacetuiError(
                f"{path} names {dataset.samples[unread[0]].path}, which cannot be read; mend it"
            )
        first, second = np.searchsorted(loaded.rows, [pairs.first, pairs.second])
        pairs = replace(pairs, first=first, second=second)
        return pairs, identities(pairs, self.names)

    def notes(self, protocol: Protocol) -> list[str]:
        of_data = [note for loaded in self.parts for note in loaded.dataset.notes]
        notes = list(dict.fromkeys([*of_data, *self.extractor.aligner.notes]))
        return notes if protocol.pairs else notes + self.pool.notes(protocol)
