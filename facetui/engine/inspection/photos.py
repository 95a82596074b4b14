"""Photos with their faces found, named and scored. A result keeps no pixels: it reads them afresh."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError, open_picture
from facetui.engine.data.samples import Source, source_name
from facetui.engine.detection.boxes import Box
from facetui.engine.detection.settings import DetectorOptions, GreyPictureError
from facetui.engine.inspection.finding import WORKING_SIDE, PhotoSearch, PictureFaces

if TYPE_CHECKING:
    from facetui.engine.detection.truth import DetectionScore, Truth
    from facetui.engine.embedders.faces import Faces
    from facetui.engine.recognition.answers import Answer
    from facetui.engine.recognition.model import Model

_LEGIBLE = 300  # labels would hide the faces of a photo that is shrunk to fewer pixels across


class Found(NamedTuple):
    box: Box
    score: float  # higher is surer
    answer: "Answer | None" = None  # what the model makes of it, if there is one

    @property
    def name(self) -> str:
        """The person, or why there is none; empty without a model."""
        return (self.answer.person or self.answer.verdict.words) if self.answer else ""

    def to_json(self) -> dict[str, Any]:
        named = self.answer.to_json() if self.answer else {}
        about = {key: value for key, value in named.items() if key not in ("image", "box")}
        return {"box": list(self.box), "score": self.score, **about}


@dataclass(frozen=True)
class Photo:
    source: Source = field(repr=False, compare=False)
    size: tuple[int, int]  # width and height, upright
    faces: list[Found]  # by falling score
    options: DetectorOptions = field(repr=False)
    least_window: tuple[float, float] = field(repr=False)  # the smallest face that was sought

    @property
    def image(self) -> str:
        return source_name(self.source)

    def to_json(self) -> dict[str, Any]:
        width, height = self.size
        faces = [each.to_json() for each in self.faces]
        return {"image": self.image, "width": width, "height": height, "faces": faces}

    def marked(self, longest: int | None = None) -> Pixels:
        """(height, width, 3): the photo with its boxes and names, in full or with no side over `longest`."""
        from facetui.engine.detection.marking import mark

        image = self._open(longest)
        boxes = np.array([each.box for each in self.faces]).reshape(-1, 4) * image.width / self.size[0]
        is_thumbnail = max(image.size) < min(_LEGIBLE, max(self.size))
        return mark(image, boxes, None if is_thumbnail else [each.name for each in self.faces])

    def crops(self) -> list[Pixels]:
        """What each box holds, at full size and in the photo's own colours."""
        if not self.faces:
            return []
        image, boxes = self._open(None), (each.box for each in self.faces)
        return [np.asarray(image.crop((x, y, x + width, y + height))) for x, y, width, height in boxes]

    def skin_maps(self) -> tuple[Pixels, Pixels]:
        """The skin map, and what the smallest windows that pass the vote cover. A grey photo is refused."""
        from facetui.engine.detection.cues import Cues

        options = DetectorOptions(
            skin_tolerance=self.options.skin_tolerance, skin_brightness=self.options.skin_brightness
        )
        picture = open_picture(self.source, (WORKING_SIDE, WORKING_SIDE))
        return Cues(picture.image, self.size, options).maps(self.least_window)

    def to_enrol(self, face: int) -> "Faces":
        """`faces[face]`, for `with_faces` of the model that it was found with."""
        if (answer := self.faces[face].answer) is None:
            raise FacetuiError(
                "a face is cut to suit one model; detect it with the model that is to learn it"
            )
        return replace(answer.face, usable=~answer.face.blank)

    def _open(self, longest: int | None) -> Image.Image:
        shrink = max(max(self.size) / longest, 1) if longest else 1
        width, height = (max(round(side / shrink), 1) for side in self.size)
        image = open_picture(self.source, (width, height)).image
        return (
            image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2) if shrink > 1 else image
        )


@dataclass(frozen=True)
class Detections(Sequence[Photo]):
    """The photos, in order."""

    photos: list[Photo]
    cut: float  # the least score that was kept
    scored: "DetectionScore | None" = None  # recall and false boxes at the cut; average precision at any

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: Any) -> Any:
        return self.photos[index]

    def __iter__(self) -> Iterator[Photo]:
        return iter(self.photos)

    def to_json(self) -> list[dict[str, Any]]:
        return [photo.to_json() for photo in self.photos]

    def score_json(self) -> dict[str, Any]:
        cut = self.cut if np.isfinite(self.cut) else None
        return {**asdict(self.scored), "min_score": cut} if self.scored else {}


class Refused(NamedTuple):
    """A picture that gave no answer."""

    skipped: Skipped
    is_grey: bool


def search_all(
    search: PhotoSearch, pictures: Sequence[Source], progress: Progress
) -> list[PictureFaces | Refused]:
    if len(pictures) == 1:
        return [_search_one(search, progress, pictures[0])]
    return list(parallel_map(partial(_search_one, search, silent), pictures, "Finding faces", progress))


def _search_one(search: PhotoSearch, progress: Progress, source: Source) -> PictureFaces | Refused:
    try:
        return search.find(source, progress)
    except ImageError as error:
        return Refused(Skipped(source_name(source), error.reason), False)
    except GreyPictureError as error:
        return Refused(Skipped(source_name(source), str(error)), True)


def named_and_scored(
    search: PhotoSearch,
    seen: Sequence[tuple[Source, PictureFaces]],
    model: "Model | None",
    truth: "Truth | None",
    progress: Progress,
) -> Detections:
    """Name the faces that reach the cut, and score them."""
    answers: Iterator[Answer] = iter(())
    if model and (aligned := [face for _, each in seen for face in each.faces]):
        from facetui.engine.recognition.answers import answer

        places = [(source, face.box) for source, each in seen for face in each.faces]
        answers = iter(answer(model, model.extractor.embed(aligned), places, 1, progress))
    photos = []
    for source, (size, detections, _) in seen:
        found = [
            Found(box, score, next(answers, None)) for box, score, *_ in detections if score >= search.cut
        ]
        photos.append(Photo(source, size, found, search.options, search.least_window(size)))
    return Detections(photos, search.cut, _scored(seen, search.cut, truth) if truth else None)


def _scored(seen: Sequence[tuple[Source, PictureFaces]], cut: float, truth: "Truth") -> "DetectionScore":
    from facetui.engine.detection.truth import score_detections

    if any(isinstance(source, np.ndarray) for source, _ in seen):
        raise FacetuiError("a truth file names its pictures, and an array has no name; give paths")
    every = {Path(source_name(source)).resolve(): each.detections for source, each in seen}
    sure = {path: [each for each in found if each.score >= cut] for path, found in every.items()}
    curve = score_detections(every, truth)
    return replace(score_detections(sure, truth), average_precision=curve.average_precision)
