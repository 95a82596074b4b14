"""Photos with their faces, in pictures and words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from facetui.engine.core.settings import Size
from facetui.engine.inspection.photos import Detections, Found, Photo
from facetui.render import figures
from facetui.render.document import Document, Facts, Portrait, Portraits, Remark, Table
from facetui.render.figures import counted, percent

if TYPE_CHECKING:
    from facetui.render.terminal import Graphics

_IN_FULL = 8  # photos; more become thumbnails and one table
_THUMBNAIL_ROWS = 10
_PAGE = 24  # thumbnails that are held at once


class View(NamedTuple):
    """How photos are shown."""

    graphics: "Graphics"
    rows: int  # the height of a photo that is shown by itself
    skin_maps: bool = False


def detection_pages(found: Detections, view: View | None) -> Iterator[Document]:
    """The report a part at a time, so that few pictures are in memory. With no `view`, it has none."""
    if len(found) <= _IN_FULL:
        yield from (photo_report(photo, view) for photo in found)
    else:
        if view:
            yield from _thumbnails(found, view._replace(rows=_THUMBNAIL_ROWS))
        yield [_photos_table(found)]
    if len(found) > 1 or found.scored:
        yield [Remark(tally(found)), *([score_facts(found)] if found.scored else [])]


def photo_report(photo: Photo, view: View | None) -> Document:
    blocks: Document = [Remark(f"{photo.image}: {how_many(photo)}", "good" if photo.faces else "doubt")]
    if view:
        if view.skin_maps:
            view = view._replace(rows=max(2 * view.rows // 3, _THUMBNAIL_ROWS))
        blocks.append(Portraits("", [_pictures(photo, view, [str(Size(*photo.size))])], view.rows))
    return [*blocks, faces_table(photo.faces)] if photo.faces else blocks


def faces_table(faces: Sequence[Found]) -> Table:
    """Numbered as the boxes are."""
    columns = [">face", ">x", ">y", ">width", ">height", ">score"]
    rows = [[str(number), *map(str, face.box), f"{face.score:.2f}"] for number, face in enumerate(faces, 1)]
    for row, face in zip(rows, faces, strict=True):
        if face.answer:
            closest = face.answer.matches[0]
            row += [face.name, closest.person, figures.distance(closest.distance)]
    if any(face.answer for face in faces):
        columns += ["name", "closest", ">distance"]
    return Table("", columns, rows)


def tally(found: Sequence[Photo]) -> str:
    faces, empty = sum(len(photo.faces) for photo in found), sum(not photo.faces for photo in found)
    words = f"{counted(faces, 'face')} in {counted(len(found), 'picture')}"
    return f"{words}; {empty:,} with none" if empty else words


def score_facts(found: Detections) -> Facts:
    if not (scored := found.scored):
        return Facts([])
    cut = found.score_json()["min_score"]
    at_cut = "" if cut is None else f" at --min-score {figures.threshold(cut)}"
    return Facts(
        [
            ("average precision", f"{scored.average_precision:.3f}"),
            ("recall", f"{percent(scored.recall)} ({scored.found:,} of {scored.faces:,}){at_cut}"),
            ("false boxes", f"{scored.false_boxes:,}{at_cut}"),
        ]
    )


def detection_rows(found: Detections, named: bool) -> Iterator[dict[str, Any]]:
    """A row for each face, and one with empty cells for a picture that has none."""
    columns = ["x", "y", "width", "height", "score"]
    if named:
        columns += ["verdict", "person", "closest", "distance"]
    for photo in found:
        if not photo.faces:
            yield {"image": photo.image, **dict.fromkeys(columns)}
        for box, score, answer in photo.faces:
            about = [answer.verdict.key, answer.person, *answer.matches[0][:2]] if answer else []
            yield {"image": photo.image, **dict(zip(columns, [*box, score, *about], strict=True))}


def how_many(photo: Photo) -> str:
    words = counted(len(photo.faces), "face") if photo.faces else "no face"
    return f"{words} after the colour cues" if photo.options.uses_colour else words


def _pictures(photo: Photo, view: View, caption: list[str]) -> list[Portrait]:
    """Boxes are drawn at the size that the terminal shows, or block characters would average them away."""
    width, height = photo.size
    dots_a_row = view.graphics.dots[1]
    pictures = [Portrait(photo.marked(round(view.rows * dots_a_row * max(width / height, 1))), caption)]
    if view.skin_maps:
        skin, voted = photo.skin_maps()
        pictures += [Portrait(skin, ["skin"]), Portrait(voted, ["after the vote"])]
    return pictures


def _thumbnails(found: Detections, view: View) -> Iterator[Document]:
    for start in range(0, len(found), _PAGE):
        pictures = [
            picture
            for photo in found[start : start + _PAGE]
            for picture in _pictures(photo, view, [Path(photo.image).name, how_many(photo)])
        ]
        yield [Portraits("", [pictures], view.rows)]


def _photos_table(found: Detections) -> Table:
    columns = ["picture", ">faces", ">best score"]
    rows = [
        [
            figures.short_path(photo.image),
            str(len(photo.faces)),
            f"{photo.faces[0].score:.2f}" if photo.faces else "-",
        ]
        for photo in found
    ]
    if any(face.answer for photo in found for face in photo.faces):
        columns.append("names")
        for row, photo in zip(rows, found, strict=True):
            row.append(", ".join(face.name for face in photo.faces))
    return Table("", columns, rows)
