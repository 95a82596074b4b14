"""The course program's jobs, from its files to its files. docs/course.md describes them.

As in the program, a result replaces an earlier one. It never replaces an input or another kind of file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from facetui.api.arguments import Notice, warn
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_output, same_output
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.settings import Size
from facetui.engine.course import formats, program
from facetui.engine.data.images import read_image
from facetui.engine.data.lists import listed_paths
from facetui.engine.data.saving import save_image
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.inspection.morphing import blend
from facetui.engine.inspection.viewer import Viewer
from facetui.engine.recognition.facespace import FaceSpace

ErrorRates = tuple[float, float, float]
"""A threshold, and the rates of false positives and false negatives at it."""


@dataclass(frozen=True)
class Course:
    """The jobs on one `.face` file."""

    face_file: str
    progress: Progress = silent
    notice: Notice = warn

    def learn(self, listing: str, count: int, size: Size) -> None:
        """Write the `.face` file, and its pictures in the working directory."""
        listed = listed_paths(listing)
        inputs = [listing, *(path for _, path in listed)]
        check_output(self.face_file, OutputKind.COURSE_FACES, inputs)
        space = program.learn_space(listed, count, size, self.progress)
        if (rank := len(space.eigenfaces)) < count:
            self.notice(f"{count} eigenfaces were reduced to {rank}, the rank of the {len(listed)} faces")
        pictures = program.space_pictures(space, count)
        if any(same_output(self.face_file, f"{name}.tga") for name in pictures):
            raise FacetuiError(f"{self.face_file} is also one of the other results; name another file")
        _save_here(pictures, inputs)
        formats.write_face_file(space, self.face_file)

    def project(self, image: str) -> None:
        """Write the face, its reconstruction and the average in the working directory."""
        _save_here(program.projection_pictures(self._space(), image), [image, self.face_file])

    def build_userbase(self, listing: str, user_file: str) -> None:
        space, listed = self._space(), listed_paths(listing)
        inputs = [self.face_file, listing, *(path for _, path in listed)]
        check_output(user_file, OutputKind.COURSE_USERS, inputs)
        formats.write_user_file(program.build_userbase(space, listed, self.progress), user_file)

    def reconstruction_error(self, image: str) -> float:
        return program.reconstruction_error(self._space(), image)

    def claim_error(self, image: str, user_file: str, name: str) -> float:
        return program.claim_error(*self._space_and_users(user_file), image, name)

    def ranked_users(self, image: str, user_file: str, count: int) -> list[tuple[str, float]]:
        return program.ranked_users(*self._space_and_users(user_file), image, count)

    def find_faces(self, image: str, options: DetectorOptions, result: str, *, crop: bool) -> None:
        """Write the picture with its best windows marked, or a crop of the best."""
        for note in options.notes:
            self.notice(note)
        space, picture = self._space(), read_image(image).image
        check_output(result, OutputKind.PICTURE, [image, self.face_file])
        boxes = program.find_faces(space, picture, options, self.progress)
        if crop and not boxes:
            raise FacetuiError(f"there is nothing to crop: every window of {image} is flat or vetoed")
        if options.top and len(boxes) < options.top:
            self.notice(
                f"marked {len(boxes)} of {options.top}: "
                "the other windows overlap these, or are flat or vetoed"
            )
        pixels = program.cropped(picture, boxes[0]) if crop else program.marked(picture, boxes)
        save_image(pixels, result, "tga")

    def morph(self, first: str, second: str, at: float, result: str) -> None:
        space = self._space()
        check_output(result, OutputKind.PICTURE, [first, second, self.face_file])
        start, end = program.coefficients_of(space, [first, second])
        save_image(Viewer.of(space).face(blend(start, end, at)), result, "tga")

    def error_rates(self, user_file: str, listing: str) -> tuple[list[ErrorRates], ErrorRates]:
        """The rates of the listed probes at every threshold, and at the best one."""
        space, users = self._space_and_users(user_file)
        curve, best, strangers = program.verification(space, users, listed_paths(listing), self.progress)
        for probe in strangers:
            self.notice(f"no user has the file stem of {probe}, so it is only an impostor")
        rows = list(zip(curve.threshold, curve.fp_rate, curve.fn_rate, strict=True))
        return rows, rows[best]

    def _space(self) -> FaceSpace:
        space = formats.read_face_file(self.face_file)
        if note := formats.skew_note(space):
            self.notice(note)
        return space

    def _space_and_users(self, user_file: str) -> tuple[FaceSpace, formats.Userbase]:
        space = self._space()
        return space, formats.read_user_file(user_file, len(space.eigenfaces))


def _save_here(pictures: Mapping[str, Pixels], inputs: Sequence[str]) -> None:
    """Every file is checked before the first is written."""
    files = {f"{name}.tga": picture for name, picture in pictures.items()}
    for file in files:
        check_output(file, OutputKind.PICTURE, inputs)
    for file, picture in files.items():
        save_image(picture, file)
