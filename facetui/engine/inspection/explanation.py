"""Which regions of a face decided its match, found by covering one at a time. Any method will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from facetui.engine.alignment.aligners import Face, unsquash
from facetui.engine.core.arrays import Flags, Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.sampling import evenly
from facetui.engine.core.threads import math_threads, thread_map
from facetui.engine.inspection.viewer import grey_levels
from facetui.engine.recognition.answers import identify
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.index import Index
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.verdicts import Verdict

_REGIONS = 16  # along each side
_NETWORK_REGIONS = 12  # each costs a pass through the network
_REACH = 2  # regions from a cover's centre to where it has faded away
_RIVALS = 5
_LOOKED_AT = 200  # of a rival's faces at most
_BLUR = 0.1  # the sigma of a blurred cover, as a share of the face's height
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
        height, width = self.probe.shape[:2]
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
    model: Model, face: Face, person: int | None = None, progress: Progress = silent
) -> Explanation:
    """Explain a face's match with the label `person`, by default its closest. See `Extractor.align`."""
    people = model.gallery.people
    if len(people) < 2:
        raise FacetuiError(
            "a match is explained against its rivals, and the model has one person; enrol another"
        )
    _, [distances], [verdict] = next(identify(model, model.extractor.embed([face])))
    ranked = np.argsort(distances, kind="stable").tolist()
    person = ranked[0] if person is None else person
    rivals = [label for label in ranked if label != person][:_RIVALS]
    regions = _losses(model, face, person, rivals, progress)
    probe = unsquash(face.pixels, face.shape[0] / face.shape[1]) if face.in_colour is None else face.in_colour
    height, width = _as_embedded(face).shape[:2]
    heat, outer = _heat(regions, height, width), ~central_face(height, width)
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


def _as_embedded(face: Face) -> Pixels:
    """What the embedder is given."""
    return face.pixels if face.in_colour is None else face.in_colour


def _losses(model: Model, face: Face, person: int, rivals: list[int], progress: Progress) -> Floats:
    """(rows, columns): the person's lead over the rivals, less their lead with that region covered."""
    bare = _as_embedded(face)
    regions = _REGIONS if face.in_colour is None else _NETWORK_REGIONS
    down, across = (_covers(side, regions) for side in bare.shape[:2])
    change = _cover(model.gallery, face, rivals) - bare

    def leads(pictures: Sequence[Pixels]) -> Floats:
        if face.in_colour is None:
            faces = model.extractor.embed([face._replace(pixels=each, detected=True) for each in pictures])
        else:
            faces = model.extractor.embed([face._replace(in_colour=each, detected=True) for each in pictures])
        distances = model.matcher.distances(faces)
        lead: Floats = distances[:, rivals].mean(axis=1, dtype=float) - distances[:, person]
        return lead

    def row_of_losses(band: Floats) -> Floats:
        opacities = band[:, None] * across[:, None, :]
        covered = grey_levels((opacities if bare.ndim == 2 else opacities[..., None]) * change + bare)
        # The bare face goes in the same batch, so that it meets the same rounding.
        first, *others = leads([bare, *covered])
        return np.where([np.array_equal(each, bare) for each in covered], 0, first - np.array(others))

    rows: list[Floats] = []
    together = math_threads() if model.extractor.embedder.is_thread_safe else 1
    for block in blocks(len(down), together, "Covering regions", progress):
        rows += thread_map(row_of_losses, list(down[block]))
    return np.array(rows)


def _cover(gallery: Gallery, face: Face, rivals: list[int]) -> Floats:
    """What a region is replaced by. A blank would cost every match something."""
    if face.in_colour is None:  # the rivals' look, which changes only what they do not share with the face
        return np.asarray(np.mean([_lookalike(gallery, face.pixels, rival) for rival in rivals], axis=0))
    # The gallery keeps no faces as a network sees them, so the face is blurred beyond recognition instead.
    blur = ImageFilter.GaussianBlur(_BLUR * len(face.in_colour))
    return np.asarray(Image.fromarray(face.in_colour).filter(blur), np.float32)


def _covers(side: int, regions: int) -> Floats:
    """(regions, side) opacities. They fade out, since a hard edge would itself be a feature."""
    count = min(regions, side)
    apart = np.subtract.outer(np.arange(count) + 0.5, (np.arange(side) + 0.5) * count / side)
    opacities: Floats = (_REACH - np.abs(apart)).clip(0, 1).astype(np.float32)
    return opacities


def _lookalike(gallery: Gallery, face: Pixels, person: int) -> Floats:
    """The person's enrolled face that is most like `face`, made as bright as it."""
    theirs = gallery.faces[evenly(np.flatnonzero(gallery.labels == person), _LOOKED_AT)].astype(np.float32)
    theirs *= float(face.mean()) / theirs.mean(axis=(1, 2), keepdims=True)
    [nearest] = Index.of_rows(theirs.reshape(len(theirs), -1)).nearest_labels(
        face.reshape(1, -1).astype(np.float32)
    )
    closest: Floats = theirs[nearest]
    return closest


def _resized(values: Floats | Pixels, height: int, width: int) -> Floats:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def _heat(regions: Floats, height: int, width: int) -> Floats:
    heat = _resized(regions.clip(0), height, width)
    return heat / (float(heat.max()) or 1)


def _overlay(probe: Pixels, heat: Floats) -> Pixels:
    probe = np.asarray(Image.fromarray(probe).convert("L"))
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
