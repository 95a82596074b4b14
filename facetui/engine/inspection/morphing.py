"""Faces on the line through two others in the face space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_FRAMES, require_memory
from facetui.engine.inspection.sheets import numbered
from facetui.engine.inspection.viewer import Framed, Viewer

_FURTHEST = 1000  # long before this, only the difference of the two faces shows


@dataclass(frozen=True)
class Morph:
    originals: tuple[Pixels, Pixels]
    positions: list[float]
    frames: list[Pixels]
    coefficients: list[Floats]  # (components,) for each frame

    @property
    def pictures(self) -> dict[str, Pixels]:
        return numbered("frame", self.frames)

    @property
    def loop(self) -> list[Pixels]:
        """There and back, so that an animation repeats without a jump."""
        return self.frames + self.frames[-2:0:-1]

    def to_json(self) -> dict[str, Any]:
        frames = zip(self.positions, self.coefficients, strict=True)
        return {"frames": [{"at": at, "coefficients": each.tolist()} for at, each in frames]}


def blend(first: Floats, second: Floats, at: float) -> Floats:
    """Coefficients that are `first` at 0 and `second` at 1, and exaggerate their difference outside."""
    _require_position(at)
    return (1 - at) * first + at * second


def _require_position(at: float) -> None:
    if not abs(at) <= _FURTHEST:
        raise FacetuiError(
            f"a morph's position must be from -{_FURTHEST} to {_FURTHEST}, such as 0.5, not {at:g}"
        )


def spaced(frames: int, start: float = 0, end: float = 1) -> list[float]:
    """Even steps that include both ends."""
    if not 2 <= frames <= MAX_FRAMES:
        raise FacetuiError(f"--frames must be from 2 to {MAX_FRAMES:,}, not {frames}; --at gives one blend")
    _require_position(start)
    _require_position(end)
    return [round(start + (end - start) * step / (frames - 1), 12) + 0.0 for step in range(frames)]


def morph(viewer: Viewer, first: Framed, second: Framed, positions: Sequence[float]) -> Morph:
    if not 1 <= len(positions) <= MAX_FRAMES:
        raise FacetuiError(f"a morph has 1 to {MAX_FRAMES:,} frames, not {len(positions):,}")
    originals = viewer.shown(first), viewer.shown(second)
    require_memory(4 * len(positions) * originals[0].size, "the morph", "use fewer --frames")
    ends = viewer.coefficients(first), viewer.coefficients(second)
    blends = [blend(*ends, at) for at in positions]
    return Morph(originals, list(positions), [viewer.face(each) for each in blends], blends)
