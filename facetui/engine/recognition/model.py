"""A trained model, and how it is made and changed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.alignment.aligners import Aligner, PhotoAligner
from facetui.engine.alignment.overlap import WHOLE, enlarged
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.sampling import evenly
from facetui.engine.data.names import person_name
from facetui.engine.embedders.extraction import Extractor, embed_all, embedded_again
from facetui.engine.embedders.faces import ChainedFaces, Faces
from facetui.engine.embedders.interface import Embedder, require_one_length
from facetui.engine.recognition.calibration import Thresholds, balanced, calibrate
from facetui.engine.recognition.facespace import FaceSpace, fit_face_space
from facetui.engine.recognition.facetest import FaceTest
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.loading import open_embedder
from facetui.engine.recognition.projections.base import Epoch, Matcher, Monitor, Training
from facetui.engine.recognition.projections.registry import fit_projection
from facetui.engine.recognition.recipe import Recipe

_SPACE_FACES = 2_000  # at most, for a face space that is only looked at; more if it has many components
_MOST_REFITTED = 2_000  # faces: a larger gallery would take too long to train again for a tighter probe


class FileContents(NamedTuple):
    """Enough of a model file to tell later what others have changed in it."""

    recipe: Recipe
    people: list[str]
    labels: Ints
    ids: Ints


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    aligner: Aligner
    gallery: Gallery
    matcher: Matcher
    calibrated: Thresholds
    weights_sha256: str | None = None  # of its embedder's weights, which are in a file of their own
    curve: tuple[Epoch, ...] = ()  # of a method that learns step by step
    fitted_space: FaceSpace | None = None  # if its method, or its file, came with one
    embedder: Embedder | None = None  # if the one that made its faces is still at hand
    check_gallery: Callable[[], None] = lambda: None
    """Raises if the faces and embeddings, which a large file only maps, are damaged."""
    files: dict[Path, FileContents] = field(default_factory=dict)
    """What each file held when it was last loaded or saved. Models made from this one share the record."""

    @property
    def cropped(self) -> bool:
        """Whether its faces were cut from photos."""
        return isinstance(self.aligner, PhotoAligner)

    @cached_property
    def extractor(self) -> Extractor:
        """Makes further pictures match the enrolled faces. Its embedder is opened on first use."""
        embedder = self.embedder or open_embedder(self.recipe)
        if embedder.weights_sha256 != self.weights_sha256:
            raise FacetuiError(
                f"the weights of {self.recipe.method} are not those that this model was made with "
                f"(SHA-256 {str(self.weights_sha256)[:12]}...); give those with --method, or train again"
            )
        return Extractor(self.aligner, embedder)

    @cached_property
    def space(self) -> FaceSpace:
        """The face space that its method works in. If there is none, one is made on first use."""
        if self.fitted_space is not None:
            return self.fitted_space
        most = max(_SPACE_FACES, 10 * (self.recipe.components or 0))
        return fit_face_space(evenly(self.gallery.faces, most), self.recipe)

    @cached_property
    def face_test(self) -> FaceTest:
        return FaceTest(self.gallery, lambda: self.space)

    @property
    def thresholds(self) -> Thresholds:
        """Those in force: the recipe's where it has them, else the calibrated ones."""
        thresholds, claim = self.calibrated, self.recipe.verify_threshold
        if self.recipe.threshold is not None:
            thresholds = replace(thresholds, identify=self.recipe.threshold)
        if claim is not None:
            thresholds = replace(thresholds, claim=claim, pair=None if thresholds.pair is None else claim)
        return thresholds

    @property
    def variance(self) -> float:
        """The share of the faces' variance that the face space keeps."""
        total = float(self.space.total_variance)
        return min(float(self.space.eigenvalues.sum()) / total, 1) if len(self.space.eigenvalues) else 1

    @property
    def notes(self) -> list[str]:
        """What a user should know before trusting it."""
        notes, recipe, cut = self.aligner.notes, self.recipe, self.gallery.enrolled.cut
        if recipe.components and recipe.components > (kept := len(self.space.eigenfaces)):
            notes.append(f"--components {recipe.components} was reduced to {kept}, the rank of the faces")
        if not self.calibrated.supported and recipe.threshold is None:
            notes.append(
                f"too little data to support a stranger rate of {100 * recipe.stranger_rate_in_force:g}%: "
                "the thresholds are rough; enrol more people, or set --threshold"
            )
        for pair in self.gallery.contested[:5]:
            one, other = (self.gallery.people[self.gallery.labels[face]] for face in pair)
            notes.append(f"one picture is enrolled as both {one} and {other}; `facetui dataset` shows which")
        has_background = getattr(self.matcher.projection, "cohort", None) is not None
        if not self.cropped and cut.any() and not cut.all() and not has_background:
            notes.append(
                "faces from photos are enrolled among ready-made crops, so strangers' photos may be taken "
                "for those people more often than calibrated; enrol everyone from like pictures"
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        return {
            "method": self.recipe.method,
            "recipe": self.recipe.to_json(),
            "people": self.gallery.counts,
            "faces": len(self.gallery.faces),
            "cropped": self.cropped,
            "components": len(self.space.eigenvalues),
            "variance": self.variance,
            "thresholds": asdict(self.thresholds),
            "weights_sha256": self.weights_sha256,
            "notes": self.notes,
        }

    def person(self, name: str) -> int:
        """The label of an enrolled name."""
        if (name := person_name(name)) in self.gallery.counts:
            return self.gallery.people.index(name)
        from difflib import get_close_matches

        close = get_close_matches(name, self.gallery.people, 1)
        mend = f"did you mean {close[0]!r}?" if close else "`facetui info` lists who is"
        raise FacetuiError(f"{name!r} is not enrolled; {mend}")

    def require_comparable(self, faces: Faces) -> None:
        """A user's function may have been changed since the model was trained."""
        if self.recipe.is_own_model:
            require_one_length([self.gallery.enrolled.embeddings, faces.embeddings])

    def distances(self, probes: Faces) -> Floats:
        """(probes, people). A probe that shows only part of the crops' frame meets that part of the crops."""
        distances = self.matcher.distances(probes)
        windows = [tuple(each) for each in probes.overlaps[:, 0].tolist()]
        for window in set(windows) - {WHOLE.in_crops}:
            if narrowed := self._narrowed(window):
                matcher, scale = narrowed
                rows = np.flatnonzero([each == window for each in windows])
                parts = self._enlarged(probes[rows], probes.overlaps[rows, 1])
                distances[rows] = scale * matcher.distances(parts)
        return distances

    @cached_property
    def _narrowed(self) -> Callable[[tuple[float, ...]], tuple[Matcher, float] | None]:
        return cache(self._fit_to_window)

    def _fit_to_window(self, window: tuple[float, ...]) -> tuple[Matcher, float] | None:
        """The method trained on that window of every enrolled face, and a factor for its distances.

        With the factor, this model's thresholds accept no more than the window's own calibrated ones would.
        None for a network that has its own way to frame a face, and where training would take too long.
        """
        faces, own = self.gallery.enrolled, self.calibrated
        if self.extractor.embedder.colour or self.recipe.traits.is_classifier or len(faces) > _MOST_REFITTED:
            return None
        self.check_gallery()
        parts = self._enlarged(faces, np.tile(window, (len(faces), 1)))
        model = self.with_gallery(replace(self.gallery, enrolled=parts))
        theirs = model.calibrated
        if not min(own.identify, own.claim, theirs.identify, theirs.claim):
            return None
        return model.matcher, max(own.identify / theirs.identify, own.claim / theirs.claim)

    def _enlarged(self, faces: Faces, windows: Floats) -> Faces:
        pixels = enlarged(faces.pixels, windows)
        return replace(faces, pixels=pixels, embeddings=embed_all(self.extractor.embedder, pixels))

    def faces_to_learn_from(self, progress: Progress = silent) -> Faces:
        """The enrolled faces, checked, and with their embeddings: a file of format 1 may lack those."""
        self.check_gallery()
        faces = self.gallery.enrolled
        if not faces.embeddings.size and self.extractor.embedder.is_worth_keeping:
            return embedded_again(faces, self.extractor.embedder, progress)[0]
        return faces

    def with_faces(self, faces: Faces, names: Sequence[str], progress: Progress = silent) -> "Model":
        """The model that training afresh with `faces` as well would give."""
        self.require_comparable(faces)
        everything = ChainedFaces(self.faces_to_learn_from(progress), faces)
        return self.with_gallery(Gallery.of(everything, [*self.gallery.names, *names]), progress)

    def without(self, names: Iterable[str], progress: Progress = silent) -> "Model":
        """The model that training afresh without these people would give."""
        staying = np.flatnonzero(~np.isin(self.gallery.labels, [self.person(name) for name in names]))
        if not len(staying):
            raise FacetuiError("that would leave nobody in the model; delete the model file instead")
        gallery = Gallery.of(self.faces_to_learn_from(progress), self.gallery.names, staying)
        return self.with_gallery(gallery, progress)

    def with_gallery(self, gallery: Gallery, progress: Progress = silent) -> "Model":
        """Trained afresh on faces that its own pipeline made. No embedder is needed."""
        model = _trained(gallery, self.recipe, self.aligner, progress, Monitor())
        return replace(model, weights_sha256=self.weights_sha256, embedder=self.embedder, files=self.files)


def train(
    gallery: Gallery,
    recipe: Recipe,
    extractor: Extractor,
    progress: Progress = silent,
    monitor: Monitor | None = None,
) -> Model:
    """`extractor` is the one that made the gallery's faces."""
    model = _trained(gallery, recipe, extractor.aligner, progress, monitor or Monitor())
    return replace(model, weights_sha256=extractor.embedder.weights_sha256, embedder=extractor.embedder)


def _trained(
    gallery: Gallery, recipe: Recipe, aligner: Aligner, progress: Progress, monitor: Monitor
) -> Model:
    curve: list[Epoch] = []

    def record(epoch: Epoch) -> None:
        curve.append(epoch)
        monitor.on_epoch(epoch)

    faces, contested = gallery.enrolled, [face for pair in gallery.contested for face in pair]
    monitored = replace(monitor, on_epoch=record)
    frame = aligner.frame if isinstance(aligner, PhotoAligner) else None
    training = Training(recipe, faces, gallery.labels, progress, monitored, contested, frame=frame)
    fitted = fit_projection(training)
    matcher, thresholds = balanced(fitted, training, calibrate(fitted, training))
    return Model(
        recipe,
        gallery.fitted(aligner),
        gallery,
        matcher,
        thresholds,
        curve=tuple(curve),
        fitted_space=getattr(fitted.matcher.projection, "space", None),
    )
