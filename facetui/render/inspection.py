"""A face space, a reconstruction, a morph and an explanation, in pictures and words."""

from collections.abc import Sequence

import numpy as np

from facetui.engine.inspection.basis import Basis
from facetui.engine.inspection.explanation import Explanation
from facetui.engine.inspection.morphing import Morph
from facetui.engine.inspection.reconstruction import Reconstruction
from facetui.render import curves
from facetui.render.chart import Axis, Plot, Series
from facetui.render.document import Document, Facts, Portrait, Portraits, Remark, Tone
from facetui.render.figures import counted, distance, percent, short_path
from facetui.render.terminal import Graphics

_ROWS = {1: 12, 2: 12, 3: 12, 4: 10}  # by the number of pictures, so that these few fill 80 columns
_SMALL_ROWS = 7
_MOST_FRAMES = 11  # shown of a morph
_MILESTONES = (0.5, 0.7, 0.9, 0.95)
_TELLING = 0.1  # a share of heat this far from that of the area is not an even spread


def _strip(faces: list[Portrait]) -> Portraits:
    return Portraits("", [faces], _ROWS.get(len(faces), _SMALL_ROWS))


def basis_plots(basis: Basis) -> dict[str, Plot]:
    """By file name. A `.face` file has no eigenvalues, and so no plots."""
    if not len(basis.eigenvalues):
        return {}
    series = Series("", np.arange(len(basis.shares)) + 1, basis.cumulative)
    share = Axis("variance kept", percent=True, limits=(0, 1))
    return {
        "eigenvalues": curves.eigenvalues([("", basis.eigenvalues)]),
        "cumulative_variance": Plot("Cumulative variance", Axis("eigenfaces"), share, [series]),
    }


def basis_report(basis: Basis) -> Document:
    faces = [Portrait(basis.average, ["average"])]
    if basis.mask is not None:
        faces.append(Portrait(basis.mask, ["mask"]))
    for index, picture in enumerate(basis.eigenfaces):
        share = [percent(basis.shares[index])] if len(basis.shares) else []
        faces.append(Portrait(picture, [f"#{basis.first + index}", *share]))
    return [*basis_plots(basis).values(), _strip(faces), _basis_facts(basis)]


def _basis_facts(basis: Basis) -> Facts:
    size = f"{counted(basis.components, 'eigenface')} of {basis.size}"
    if not len(basis.shares):
        return Facts([("face space", size)])
    rows = [("face space", f"{size}, {percent(basis.cumulative[-1])} of the variance")]
    needed = zip(_MILESTONES, np.searchsorted(basis.cumulative, _MILESTONES) + 1, strict=True)
    if reached := [f"{share:.0%} by {count}" for share, count in needed if count <= basis.components]:
        rows.append(("variance", ", ".join(reached)))
    return Facts(rows)


def reconstruction_portraits(result: Reconstruction) -> list[Portrait]:
    return [
        Portrait(result.original, ["original"]),
        Portrait(result.prepared, ["masked" if result.masked else "normalised"]),
        *(Portrait(step.picture, [f"k = {step.components}", distance(step.mse)]) for step in result.steps),
        Portrait(result.residual, ["residual", f"at k = {result.steps[-1].components}"]),
    ]


def reconstruction_report(result: Reconstruction, image: str) -> Document:
    verdicts: dict[bool | None, tuple[str, Tone]] = {
        True: ("a face", "good"),
        False: ("not a face", "bad"),
        None: ("no verdict without --max-mse", ""),
    }
    words, tone = verdicts[result.is_face]
    return [
        _strip(reconstruction_portraits(result)),
        Remark(f"{image}: {words}", tone),
        Remark(f"MSE {distance(result.mse)} with {counted(len(result.coefficients), 'eigenface')}"),
    ]


def morph_report(result: Morph, images: Sequence[str]) -> Document:
    """A few evenly spread frames, between the two originals."""
    count = len(result.frames)
    chosen = np.linspace(0, count - 1, min(count, _MOST_FRAMES)).round().astype(int)
    frames = [Portrait(result.frames[each], [f"{result.positions[each]:.3g}"]) for each in chosen]
    first, second = (
        Portrait(face, [letter, short_path(image)])
        for face, letter, image in zip(result.originals, "AB", images, strict=True)
    )
    shown = f"; {len(frames)} of {count:,} frames are shown" if count > len(frames) else ""
    return [
        _strip([first, *frames, second]),
        Remark(f"0 is A and 1 is B, as the face space rebuilds them{shown}"),
    ]


def findings(result: Explanation) -> list[Remark]:
    """Whether it is the face that is recognised, or what is around it."""
    outside, area = result.outside, result.outside_area
    if outside is None:
        return [Remark(f"no region speaks for {result.person} rather than the rivals", "doubt")]
    shares = Remark(f"{outside:.0%} of the evidence is outside the central face, on {area:.0%} of the area")
    if outside > area + _TELLING:
        return [shares, Remark("the match leans on hair, outline, collar or background", "doubt")]
    if outside < area - _TELLING:
        return [shares, Remark("the match leans on the face itself", "good")]
    return [shares, Remark("the face and what is around it count about alike")]


def evidence_portrait(result: Explanation, graphics: Graphics) -> Portrait:
    """The heat over the face; or alone, where there is no colour to tell the two apart."""
    if graphics.mode == "ascii" or not graphics.unicode:
        return Portrait(result.pictures["heat"], ["evidence", "brightest is most"])
    return Portrait(result.overlay, ["evidence", "yellow is most"])


def explanation_report(result: Explanation, image: str, graphics: Graphics) -> Document:
    faces = [
        Portrait(result.probe, ["probe", result.verdict.words]),
        evidence_portrait(result, graphics),
        Portrait(result.match, [result.person, distance(result.distance)]),
    ]
    heading = Remark(f"{image}: the evidence for {result.person}, against {', '.join(result.rivals)}")
    return [heading, _strip(faces), *findings(result)]
