"""The course program's jobs, done by facetui's face space, matcher and scanner."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.settings import Size
from facetui.engine.course.formats import Userbase
from facetui.engine.data.images import read_image
from facetui.engine.data.names import composed
from facetui.engine.detection.boxes import Box
from facetui.engine.detection.marking import GREEN
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.evaluation.rates import Curve, Rates
from facetui.engine.inspection.course_faces import course_face, course_level, course_recipe
from facetui.engine.inspection.search import Search
from facetui.engine.inspection.sheets import numbered
from facetui.engine.inspection.viewer import Viewer
from facetui.engine.recognition.facespace import FaceSpace, fit_face_space
from facetui.engine.recognition.index import paired_distances
from facetui.engine.recognition.verdicts import closest

THRESHOLDS = np.arange(0, 500_001, 1_000.0)

Listed = Sequence[tuple[str, str]]
"""A list's pictures: each path as it was written, and as it was found."""


class Verification(NamedTuple):
    curve: Curve  # over THRESHOLDS
    best: int  # the first place where the two rates have their least sum
    strangers: list[str]  # probes that belong to no user


class _CourseSearch(Search):
    """The scanner on the program's own scaled pictures, which are made from the colours."""

    def level(self, grey: Image.Image, size: tuple[int, int], scale: float) -> Floats:
        return course_level(grey, Size(round(size[0] * scale), round(size[1] * scale)))


def read_faces(paths: Sequence[str], size: Size, progress: Progress = silent) -> Floats:
    """(faces, height, width)."""
    work = f"holding {len(paths):,} faces of {size}"
    require_memory(12 * len(paths) * size.width * size.height, work, "use a smaller width and height")
    faces = np.empty((len(paths), size.height, size.width), np.float32)
    for done, path in enumerate(paths):
        progress("Reading pictures", done, len(paths))
        faces[done] = course_face(read_image(path).image, size)
    return faces


def learn_space(listed: Listed, count: int, size: Size, progress: Progress = silent) -> FaceSpace:
    """With `count` eigenfaces, or as many as the faces' rank."""
    faces = read_faces([path for _, path in listed], size, progress)
    space = fit_face_space(faces, course_recipe(size, count), progress)
    if not len(space.eigenfaces):
        raise FacetuiError(
            "eigenfaces are the ways in which faces differ, and these do not; list more pictures"
        )
    return space


def space_pictures(space: FaceSpace, asked: int) -> dict[str, Pixels]:
    viewer = Viewer.of(space)
    eigenfaces = [viewer.eigenface(index) for index in range(viewer.components)]
    return {**numbered("eigen_face", eigenfaces, last=asked - 1), "average_face": viewer.average()}


def projection_pictures(space: FaceSpace, path: str) -> dict[str, Pixels]:
    viewer, [face] = Viewer.of(space), read_faces([path], space.recipe.size)
    return {
        "average_face": viewer.average(),
        "reconstruction": viewer.face(viewer.coefficients(face)),
        "original": viewer.picture(face),
    }


def coefficients_of(space: FaceSpace, paths: Sequence[str], progress: Progress = silent) -> Floats:
    """(pictures, components)."""
    return space.project(read_faces(paths, space.recipe.size, progress)).astype(float)


def reconstruction_error(space: FaceSpace, path: str) -> float:
    return float(space.residual(read_faces([path], space.recipe.size))[0])


def build_userbase(space: FaceSpace, listed: Listed, progress: Progress = silent) -> Userbase:
    names = [re.sub(r"(?<=[^/\\])\.[^./\\]*\Z", "", written) for written, _ in listed]
    return Userbase(names, coefficients_of(space, [path for _, path in listed], progress))


def ranked_users(space: FaceSpace, users: Userbase, path: str, count: int) -> list[tuple[str, float]]:
    """The closest `count` users, or all there are, each with its MSE."""
    [errors] = _errors(coefficients_of(space, [path]), users)
    [order], _ = closest(errors[None], len(errors))
    return [(users.names[each], float(errors[each])) for each in order[:count]]


def claim_error(space: FaceSpace, users: Userbase, path: str, name: str) -> float:
    """The MSE to the user of this name, whichever way its slashes lean."""
    claimed = [_as_path(each) == _as_path(name) for each in users.names]
    if not any(claimed):
        example = next((each for each in users.names if _as_path(each).name == _as_path(name).stem), None)
        mend = (
            f"did you mean {example}?"
            if example
            else f"a name is a path without its extension, like {users.names[0]}"
        )
        raise FacetuiError(f"there is no user {name}; {mend}")
    return float(_errors(coefficients_of(space, [path]), users)[0, claimed].min())


def verification(
    space: FaceSpace, users: Userbase, listed: Listed, progress: Progress = silent
) -> Verification:
    """Every probe against every user. A probe belongs to the user with its file stem."""
    require_memory(32 * len(listed) * len(users.names), "every probe against every user", "list fewer probes")
    stems = np.array([_as_path(written).stem for written, _ in listed])
    genuine = stems[:, None] == np.array([_as_path(name).name for name in users.names])
    if not genuine.any():
        raise FacetuiError(
            f"no probe, such as {listed[0][0]}, has the file stem of a user, such as {users.names[0]}; "
            "give a person's two pictures the same name"
        )
    if genuine.all():
        raise FacetuiError("there is no impostor to test; the user base or the list needs a second person")
    errors = _errors(coefficients_of(space, [path for _, path in listed], progress), users)
    curve = Rates.of(errors[genuine], errors[~genuine]).over(THRESHOLDS)
    # In whole numbers, so that equal sums are equal.
    sums = curve.false_positives * genuine.sum() + curve.false_negatives * (~genuine).sum()
    strangers = [written for (written, _), row in zip(listed, genuine, strict=True) if not row.any()]
    return Verification(curve, int(sums.argmin()), strangers)


def find_faces(
    space: FaceSpace, image: Image.Image, options: DetectorOptions, progress: Progress = silent
) -> list[Box]:
    # The scanner relies on Pythagoras, and a student's eigenfaces need not be orthonormal.
    search = _CourseSearch(replace(space, eigenfaces=np.linalg.qr(space.eigenfaces.T).Q.T), options)
    if not search.scales(image.size):
        raise FacetuiError(
            f"the {Size(*image.size)} picture is smaller than the {space.recipe.size} window at every scale; "
            "raise the scales"
        )
    return [each.box for each in search.find(image, grey=image, progress=progress)]


def marked(image: Image.Image, boxes: Sequence[Box]) -> Pixels:
    """The picture in colour, with the outermost pixels of each box green, and no labels."""
    copy = image.convert("RGB")
    for x, y, width, height in boxes:
        ImageDraw.Draw(copy).rectangle((x, y, x + width - 1, y + height - 1), outline=GREEN)
    return np.asarray(copy)


def cropped(image: Image.Image, box: Box) -> Pixels:
    return np.asarray(image)[box.y : box.y + box.height, box.x : box.x + box.width]


def _errors(probes: Floats, users: Userbase) -> Floats:
    """(probes, components) -> (probes, users): mean squared differences of coefficients."""
    return np.array([paired_distances(probe, users.coefficients) / len(probe) for probe in probes])


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(composed(name).replace("\\", "/"))
