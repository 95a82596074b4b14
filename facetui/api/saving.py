"""Saving a job's pictures and scores where the user asked for them."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_folder, check_output, same_output
from facetui.engine.core.paths import StrPath
from facetui.engine.core.writing import replacing
from facetui.engine.data.saving import picture_format, save_animation, save_image
from facetui.engine.inspection.sheets import free_paths, save_each, sheet

if TYPE_CHECKING:
    from facetui.engine.inspection.photos import Detections


@dataclass(frozen=True)
class PictureOutputs:
    """A `file` for pictures side by side, a `folder` for each by itself, both or neither."""

    file: str | None
    folder: str | None = None
    extension: str = "png"  # of those in the folder
    say: Callable[[str], None] = lambda message: None

    @property
    def wants_gif(self) -> bool:
        return Path(self.file or "").suffix.lower() == ".gif"

    def check_places(self, inputs: Iterable[StrPath | None]) -> None:
        """The refusals that need not wait for the pictures."""
        if self.file is not None:
            check_output(self.file, OutputKind.PICTURE, inputs)
            picture_format(self.file)
        if self.folder is not None:
            check_folder(self.folder)

    def check_names(self, names: Iterable[str], *other_files: str | None) -> None:
        """Refuse, before anything is written, to replace a picture in the folder or to write a file twice."""
        taken: list[StrPath] = []
        if self.folder is not None:
            taken += [self.folder, *free_paths(list(names), self.folder, self.extension)]
        for file in filter(None, [self.file, *other_files]):
            if any(same_output(file, other) for other in taken):
                raise FacetuiError(f"{file} is also one of the other results; name another file")
            taken.append(file)

    def save(self, each: Mapping[str, Pixels], together: Sequence[Pixels], animate: bool = False) -> None:
        self.check_names(each)
        if self.file is not None:
            if animate:
                save_animation(together, self.file)
            else:
                save_image(sheet(together), self.file)
            self.say(f"saved {self.file}")
        if self.folder is not None:
            save_each(each, self.folder, self.extension)
            noun = "picture" if len(each) == 1 else "pictures"
            self.say(f"saved {len(each):,} {noun} in {self.folder}")


def save_detection_score(found: "Detections", path: StrPath) -> None:
    """Write, as JSON, how well the boxes fit the truth that `detect` was given."""
    with replacing(path, OutputKind.DETECTION_SCORE) as stream:
        stream.write(json.dumps(found.score_json()).encode() + b"\n")
