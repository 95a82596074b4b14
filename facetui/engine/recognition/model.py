"""A trained model, and how it is made and changed."""

from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facetui.engine.alignment.faces import Faces
from facetui.engine.alignment.framing import FromPhotos, LikeCrops, Whole
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.names import person_name
from facetui.engine.recognition.calibration import Thresholds, calibrate
from facetui.engine.recognition.facespace import FaceSpace, fit_face_space
from facetui.engine.recognition.facetest import FaceTest
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.methods import method_class
from facetui.engine.recognition.methods.base import Epoch, Fit, Method, Training, Watch
from facetui.engine.recognition.recipe import Recipe


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    gallery: Gallery
    cropped: bool  # its faces were cut from photos
    method: Method
    calibrated: Thresholds
    face_test: FaceTest
    curve: tuple[Epoch, ...] = ()  # of a method that learns step by step

    @property
    def space(self) -> FaceSpace:
        return self.method.space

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

    @cached_property
    def framing(self) -> Whole:
        """How further pictures are made to match the enrolled faces."""
        size, gallery = self.recipe.size, self.gallery
        if self.cropped or self.recipe.crop == "never":
            return FromPhotos(size) if self.cropped else Whole(size)
        return LikeCrops.of(size, gallery.faces, gallery.shapes, np.flatnonzero(~gallery.cut))

    @property
    def notes(self) -> list[str]:
        """What a user should know before trusting it."""
        notes, kept = [], len(self.space.eigenfaces)
        if (self.recipe.components or 0) > kept:
            notes.append(
                f"--components {self.recipe.components} was reduced to {kept}, the rank of the faces"
            )
        if not self.calibrated.supported and self.recipe.threshold is None:
            notes.append(
                f"too little data to support a stranger rate of {100 * self.recipe.stranger_rate:g}%: "
                "the thresholds are rough; enrol more people, or set --threshold"
            )
        for pair in self.gallery.contested[:5]:
            one, other = (self.gallery.people[self.gallery.labels[face]] for face in pair)
            notes.append(f"one picture is enrolled as both {one} and {other}; `facetui dataset` shows which")
        if not self.cropped and self.gallery.cut.any() and not self.gallery.cut.all():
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

    def with_faces(self, faces: Faces, progress: Progress = silent) -> "Model":
        """The model that training afresh with `faces` as well would give."""
        if not faces.usable.any():
            raise FacetuiError(f"no face was found to enrol in {faces.images[0]}; use a clear, upright face")
        gallery = Gallery.of(Faces.joined([self.gallery.as_faces(), faces]))
        return train(gallery, self.recipe, self.cropped, progress)

    def without(self, names: Iterable[str], progress: Progress = silent) -> "Model":
        """The model that training afresh without these people would give."""
        staying = np.flatnonzero(~np.isin(self.gallery.labels, [self.person(name) for name in names]))
        if not len(staying):
            raise FacetuiError("that would leave nobody in the model; delete the model file instead")
        return train(Gallery.of(self.gallery.as_faces(), staying), self.recipe, self.cropped, progress)


def fit(gallery: Gallery, recipe: Recipe, progress: Progress, watch: Watch) -> tuple[Fit, Training]:
    space = fit_face_space(gallery.faces, recipe, progress)
    contested = [face for pair in gallery.contested for face in pair]
    training = Training(recipe, gallery.faces, gallery.labels, space, progress, watch, contested)
    return method_class(recipe.method).fit(training), training


def train(
    gallery: Gallery, recipe: Recipe, cropped: bool, progress: Progress = silent, watch: Watch | None = None
) -> Model:
    onlooker, curve = watch or Watch(), []

    def record(epoch: Epoch) -> None:
        curve.append(epoch)
        onlooker.on_epoch(epoch)

    fitted, training = fit(gallery, recipe, progress, replace(onlooker, on_epoch=record))
    thresholds = _rounded(calibrate(fitted, training))
    face_test = FaceTest.fit(gallery.faces, training.space)
    return Model(recipe, gallery, cropped, fitted.method, thresholds, face_test, tuple(curve))


def _rounded(thresholds: Thresholds) -> Thresholds:
    """To four digits, so that what is shown is exactly what is applied."""
    identify, claim, pair = (float(f"{each or 0:.4g}") for each in astuple(thresholds)[:3])
    return replace(thresholds, identify=identify, claim=claim, pair=thresholds.pair and pair)
