"""Finding the faces in photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from facetui.api.arguments import Notice, Pictures, model_of, tell, unlabelled, warn
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.dataset import Dataset, sources
from facetui.engine.detection.settings import DetectorOptions, GreyPictureError
from facetui.engine.inspection.finding import PhotoSearch, PictureFaces
from facetui.engine.inspection.photos import Detections, Photo, Refused, named_and_scored, search_all
from facetui.engine.recognition.loading import nothing_readable

if TYPE_CHECKING:
    from facetui.engine.inspection.exports import Kind
    from facetui.engine.recognition.model import Model


@own_threads()
def detect(
    pictures: Pictures,
    model: "Model | StrPath | None" = None,
    *,
    truth: StrPath | None = None,
    save_marked: StrPath | None = None,
    save_crops: StrPath | None = None,
    save_skin: StrPath | None = None,
    skin_maps: bool = False,
    progress: Progress = silent,
    notice: Notice = warn,
    **options: Any,
) -> Detections:
    """A `Photo` for each picture, with its faces; a model names them. Further keywords are its options.

    `truth` is a file of where the faces really are. The `save_` arguments are folders. `skin_maps` says that
    those will be asked for, so that grey pictures are refused at once, as they are by the colour cues.
    A picture that is refused inside a data set is skipped; one that is given by itself is an error.
    """
    model = None if model is None else model_of(model)
    chosen, wants_maps = DetectorOptions.of(options), skin_maps or save_skin is not None
    search = replace(PhotoSearch.of(chosen, model, whole_curve=truth is not None), colour_only=wants_maps)
    for note in (replace(chosen, skin_vote=True) if wants_maps else chosen).notes:
        notice(note)
    places: dict[Kind, StrPath | None] = {"marked": save_marked, "crops": save_crops, "skin": save_skin}
    if folders := {kind: folder for kind, folder in places.items() if folder is not None}:
        from facetui.engine.core.outputs import check_folder

        for folder in folders.values():
            check_folder(folder)
    known = None
    if truth is not None:
        from facetui.engine.detection.truth import read_truth

        known = read_truth(truth)

    datasets = unlabelled(pictures)
    photos = [source for each in datasets for source in sources(each)]
    results = search_all(search, photos, progress)
    _report_refusals(datasets, results, notice)
    seen = [
        (source, each) for source, each in zip(photos, results, strict=True) if isinstance(each, PictureFaces)
    ]
    found = named_and_scored(search, seen, model, known, progress)
    for photo in found:
        if not search.can_search(photo.size):
            notice(f"{photo.image} was not searched: it is smaller than the window at every scale")
    for kind, folder in folders.items():
        save_detections(found, kind, folder, progress)
    return found


@dataclass(frozen=True)
class PhotoBatches:
    """A data set's photos, to be searched a few at a time."""

    dataset: Dataset
    search: PhotoSearch
    model: "Model | None"

    @classmethod
    def of(cls, source: str, model: "Model | None", options: DetectorOptions) -> Self:
        [dataset] = unlabelled(source)
        return cls(dataset, PhotoSearch.of(options, model), model)

    def __len__(self) -> int:
        return len(self.dataset.samples)

    @own_threads()
    def detect(self, batch: slice, progress: Progress = silent, notice: Notice = warn) -> list[Photo]:
        """As the function `detect`. Only a batch that is the whole data set may fail for its pictures."""
        part = replace(self.dataset, samples=self.dataset.samples[batch])
        if len(part.samples) == len(self):
            options = self.search.options.to_json()
            return detect(part.source, self.model, progress=progress, notice=notice, **options).photos
        results = list(zip(sources(part), search_all(self.search, sources(part), progress), strict=True))
        tell(notice, [each.skipped for _, each in results if isinstance(each, Refused)])
        seen = [(source, each) for source, each in results if isinstance(each, PictureFaces)]
        return named_and_scored(self.search, seen, self.model, None, progress).photos


def save_detections(
    photos: Sequence[Photo], kind: "Kind", folder: StrPath, progress: Progress = silent
) -> list[Path]:
    """Write the marked photos, the crops or the skin maps into a folder."""
    from facetui.engine.inspection.exports import save_pictures

    return save_pictures(photos, kind, folder, progress)


def skin_maps_of(photo: Photo, notice: Notice = warn) -> Sequence[Pixels]:
    """The skin map before and after the vote. A grey photo has neither, and `notice` is told so."""
    try:
        return photo.skin_maps()
    except GreyPictureError as error:
        notice(str(error))
        return ()


def _report_refusals(
    datasets: Sequence[Dataset], results: Sequence[PictureFaces | Refused], notice: Notice
) -> None:
    """Raise for the first argument of which not one picture gave an answer; else tell of those left out."""
    rest, skipped = iter(results), []
    for dataset in datasets:
        refused = [each for each in islice(rest, len(dataset.samples)) if isinstance(each, Refused)]
        if len(refused) == len(dataset.samples):
            if grey := [each.skipped for each in refused if each.is_grey]:
                raise FacetuiError(f"cannot use {grey[0].path}: {grey[0].reason}")
            raise nothing_readable(dataset, [each.skipped for each in refused])
        skipped += [*dataset.skipped, *(each.skipped for each in refused)]
    tell(notice, skipped)
