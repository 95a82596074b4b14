"""Which regions of a face decided its match, found by covering one at a time. Any method will do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from facetui.engine.alignment.faces import unsquash
from facetui.engine.core.arrays import Flags, Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.sampling import evenly
from facetui.engine.inspection.viewer import grey_levels
from facetui.engine.recognition.answers import judged
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.verdicts import Verdict

_REGIONS = 16  # along each side
_REACH = 2  # regions from a cover's centre to where it has faded away
_RIVALS = 5
_LOOKED_AT = 200  # of a rival's faces at most
_CENTRAL = (0.35, 0.40)  # half the width and height of the central face, as shares of each side
_RAMP = np.array([(200, 0, 40), (255, 60, 0), (255, 230, 60)])  # from cold to hot
_OUTLINE = (70, 200, 255)
_LEAST_SHOWN = 192  # pixels down a heat map, so that the outline is thin


@dataclass(frozen=True)
class Explanation:
    person: str  # whose match is explained
    distance: float
    verdict: Verdict  # on the probe, whoever `person` is
    rivals: list[str]
    regions: Floats  # (rows, columns): how much of the lead over the rivals is lost by covering each
    heat: Floats  # (height, width): the same for each pixel, from 0 to 1; what spoke against the match is 0
    outside: float | None  # the share of the heat outside the central face; None if there is no heat
    outside_area: float  # the share of the pixels there, which even heat would give
    probe: Pixels
    overlay: Pixels  # (height, width, 3): the heat over the probe, with the central face outlined
    match: Pixels  # one of the person's enrolled faces

    @property
    def pictures(self) -> dict[str, Pixels]:
        height, width = self.probe.shape
        heat = unsquash(grey_levels(255 * self.heat), width / height)
        return {"probe": self.probe, "overlay": self.overlay, "heat": heat, "match": self.match}

    def to_json(self) -> dict[str, Any]:
        return {
            "person": self.person,
            "distance": self.distance,
            "verdict": self.verdict.key,
            "rivals": self.rivals,
            "outside": self.outside,
            "outside_area": self.outside_area,
            "regions": self.regions.tolist(),
        }


def explanation(
    model: Model,
    face: Pixels,
    person: int | None = None,
    aspect: float | None = None,
    progress: Progress = silent,
) -> Explanation:
    """Explain a framed (height, width) face's match with the label `person`, by default its closest."""
    people = model.gallery.people
    if len(people) < 2:
        raise FacetuiError(
            "a match is explained against its rivals, and the model has one person; enrol another"
        )
    _, [distances], [verdict] = next(judged(model, face[None]))
    ranked = np.argsort(distances, kind="stable").tolist()
    person = ranked[0] if person is None else person
    rivals = [label for label in ranked if label != person][:_RIVALS]
    regions = _losses(model, face, person, rivals, progress)
    heat, outer = _heat(regions, face), ~central_face(*face.shape)
    probe = unsquash(face, aspect or model.gallery.aspect)
    return Explanation(
        people[person],
        float(distances[person]),
        Verdict(verdict),
        [people[label] for label in rivals],
        regions,
        heat,
        float(heat[outer].sum() / heat.sum()) if heat.any() else None,
        float(outer.mean()),
        probe,
        _overlay(probe, heat),
        model.gallery.portrait(person),
    )


def central_face(height: int, width: int) -> Flags:
    """(height, width): an ellipse that holds the brows, eyes, nose and mouth of a centred face."""
    across, down = (
        ((np.arange(side) + 0.5) / side - 0.5) / half
        for side, half in zip((width, height), _CENTRAL, strict=True)
    )
    inside: Flags = np.add.outer(down**2, across**2) <= 1
    return inside


def _losses(model: Model, face: Pixels, person: int, rivals: list[int], progress: Progress) -> Floats:
    """(rows, columns): the person's lead over the rivals, less their lead with that region covered."""
    down, across = (_covers(side) for side in face.shape)
    # A blank cover would cost every match something. This one changes only what the rivals do not share.
    towards_rivals = np.mean([_lookalike(model.gallery, face, rival) for rival in rivals], axis=0) - face
    rows = []
    for done, band in enumerate(down):
        progress("Covering regions", done, len(down))
        covered = grey_levels(face + band[:, None] * across[:, None, :] * towards_rivals)
        # The bare face goes in the same batch, so that it meets the same rounding.
        distances = model.method.distances(model.method.embed(np.concatenate([face[None], covered])))
        leads = distances[:, rivals].mean(axis=1, dtype=float) - distances[:, person]
        rows.append(np.where((covered == face).all(axis=(1, 2)), 0, leads[0] - leads[1:]))
    return np.array(rows)


def _covers(side: int) -> Floats:
    """(regions, side) opacities. They fade out, since a hard edge would itself be a feature."""
    count = min(_REGIONS, side)
    apart = np.subtract.outer(np.arange(count) + 0.5, (np.arange(side) + 0.5) * count / side)
    opacities: Floats = (_REACH - np.abs(apart)).clip(0, 1).astype(np.float32)
    return opacities


def _lookalike(gallery: Gallery, face: Pixels, person: int) -> Floats:
    """The person's enrolled face that is most like `face`, made as bright as it."""
    theirs = gallery.faces[evenly(np.flatnonzero(gallery.labels == person), _LOOKED_AT)].astype(np.float32)
    theirs *= float(face.mean()) / theirs.mean(axis=(1, 2), keepdims=True)
    closest: Floats = theirs[np.square(theirs - face).sum(axis=(1, 2)).argmin()]
    return closest


def _resized(values: Floats | Pixels, height: int, width: int) -> Floats:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def _heat(regions: Floats, face: Pixels) -> Floats:
    heat = _resized(regions.clip(0), *face.shape)
    return heat / (float(heat.max()) or 1)


def _overlay(probe: Pixels, heat: Floats) -> Pixels:
    zoom = -(-_LEAST_SHOWN // max(probe.shape))
    height, width = (zoom * side for side in probe.shape)
    heat, grey = _resized(heat, height, width), _resized(probe, height, width)
    colours = np.dstack([np.interp(heat, np.linspace(0, 1, len(_RAMP)), channel) for channel in _RAMP.T])
    opacity = 0.8 * heat[..., None] ** 1.5
    picture = (1 - opacity) * 0.8 * grey[..., None] + opacity * colours
    inside = central_face(height, width)
    core = np.logical_and.reduce([np.roll(inside, step, axis) for step in (-3, 3) for axis in (0, 1)])
    picture[inside & ~core] = _OUTLINE
    return grey_levels(picture)
