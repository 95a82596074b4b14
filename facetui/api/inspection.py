"""Looking inside a face space and a match. Each result has `pictures`, arrays by name, and `to_json()`."""

import os
from collections.abc import Iterable
from pathlib import Path

from facetui.api.arguments import Notice, name_of, one_of, warn
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind, kind_of_stream
from facetui.engine.core.limits import MAX_COMPONENTS, MAX_FRAMES
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.settings import Option, alternatives, number, whole
from facetui.engine.core.threads import own_threads
from facetui.engine.course.formats import read_face_file, read_face_file_as_it_is, skew_note
from facetui.engine.data.samples import Source
from facetui.engine.data.sources import open_file
from facetui.engine.inspection import morphing
from facetui.engine.inspection.basis import Basis, basis
from facetui.engine.inspection.explanation import Explanation, explanation
from facetui.engine.inspection.morphing import Morph
from facetui.engine.inspection.reconstruction import Reconstruction, reconstruction
from facetui.engine.inspection.viewer import Viewer
from facetui.engine.recognition.answers import Answer
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.modelfile import load_model

Space = Model | StrPath
"""A model, or the path of a model or of a `.face` file."""

_COUNT = Option("count", 10, whole(0, MAX_COMPONENTS), "", ())
_COMPONENTS = Option("components", MAX_COMPONENTS, whole(0, MAX_COMPONENTS), "", ())
_MAX_MSE = Option("max_mse", None, number("a number from 0 up", lambda value: value >= 0), "", ())
_AT = Option("at", 0.5, number("a number, such as 0.5 or -0.5"), "", ())


@own_threads()
def eigenfaces(model: Space, count: int = 10, *, notice: Notice = warn) -> Basis:
    """The average face, the first `count` eigenfaces, the mask and the eigenvalues."""
    count = _COUNT.read(count)
    if isinstance(model, Model) or not _is_face_file(model):
        return basis(_viewer(model, notice), count)
    space, fault = read_face_file_as_it_is(model)
    if note := f"{fault}, left blank here" if fault else skew_note(space):
        notice(note)
    return basis(Viewer.of(space), count)


@own_threads()
def reconstruct(
    model: Space,
    picture: Source,
    components: int | Iterable[int] | str | None = None,
    *,
    max_mse: float | None = None,
    notice: Notice = warn,
) -> Reconstruction:
    """Rebuild a picture's main face from all the eigenfaces, or from each number of `components`.

    `max_mse` takes the place of the model's test for a face. A `.face` file gives no verdict without it.
    """
    viewer, counts = _viewer(model, notice), [_COMPONENTS.read(each) for each in alternatives(components)]
    if len({min(count, viewer.components) for count in counts}) > MAX_FRAMES:
        raise FacetuiError(
            f"--components lists more than {MAX_FRAMES:,} numbers; give it a step, as in 0:2000:50"
        )
    if components is not None and max(counts) > viewer.components:
        notice(f"--components {max(counts)} was reduced to {viewer.components}, all that there are")
    face, aspect = viewer.framed(one_of(picture))
    return reconstruction(viewer.at_aspect(aspect), face, counts, _MAX_MSE.read(max_mse))


@own_threads()
def morph(
    model: Space,
    first: Source,
    second: Source,
    at: float | Iterable[float] | str | None = None,
    *,
    frames: int = 5,
    start: float = 0,
    end: float = 1,
    notice: Notice = warn,
) -> Morph:
    """Blend two faces `at` one position or several, or else in even `frames` from `start` to `end`.

    0 is the first face and 1 the second. Positions outside exaggerate how they differ.
    """
    positions = (
        morphing.spaced(frames, start, end) if at is None else [_AT.read(each) for each in alternatives(at)]
    )
    viewer = _viewer(model, notice)
    (one, aspect), (other, other_aspect) = (viewer.framed(one_of(each)) for each in (first, second))
    return morphing.morph(viewer.at_aspect((aspect + other_aspect) / 2), one, other, positions)


@own_threads()
def explain(
    model: Space, picture: Source, name: str | None = None, *, progress: Progress = silent
) -> Explanation:
    """Which regions of a picture's main face speak for its closest person, or for the person `name`."""
    if not isinstance(model, Model):
        if _is_face_file(model):
            raise FacetuiError(
                f"{os.fspath(model)} has no people to match; explain needs a model from `facetui train`"
            )
        model = load_model(model)
    person = None if name is None else model.person(name_of(name))
    return explanation(model, model.extractor.align(one_of(picture), 1)[0], person, progress)


@own_threads()
def explain_answer(model: Model, answer: Answer, name: str, progress: Progress = silent) -> Explanation:
    """As `explain`, for any face that `recognize` found in a file, and not only a picture's main one."""
    face = next((each for each in model.extractor.align(answer.image) if each.box == answer.box), None)
    if face is None:
        raise FacetuiError(f"{answer.image} has changed since it was recognised; open it again")
    return explanation(model, face, model.person(name), progress)


def _is_face_file(path: StrPath) -> bool:
    """The format has no signature, so its name decides, unless it starts as a model does."""
    if Path(path).suffix.lower() != ".face":
        return False
    try:
        with open_file(resolve(path)) as stream:
            return kind_of_stream(stream) is not Kind.MODEL
    except OSError:
        return True  # its reader says why it cannot be read


def _viewer(model: Space, notice: Notice) -> Viewer:
    if isinstance(model, Model):
        return Viewer.of(model)
    if not _is_face_file(model):
        return Viewer.of(load_model(model))
    space = read_face_file(model)
    if note := skew_note(space):
        notice(note)
    return Viewer.of(space)
