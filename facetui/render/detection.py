"""Photos with their faces, in pictures and words."""

from collections.abc import Iterator, Sequence
from typing import Any

from facetui.engine.detect.photos import Detections, Found, Photo
from facetui.render import figures
from facetui.render.document import Document, Facts, Portrait, Portraits, Remark, Table
from facetui.render.figures import counted, percent

_IN_FULL = 8  # photos; more become thumbnails and one table
_THUMBNAIL_ROWS = 10
_PAGE = 24  # thumbnails that are held at once
_PIXELS_A_ROW = 24


def detection_pages(found: Detections, rows: int, *, pictures: bool, skin_maps: bool) -> Iterator[Document]:
    """The report a part at a time, so that few pictures are in memory. `rows` is a large picture's height."""
    if len(found) <= _IN_FULL:
        yield from (photo_report(photo, rows, pictures, skin_maps) for photo in found)
    else:
        for start in range(0, len(found) * pictures, _PAGE):
            groups = [_views(photo, _THUMBNAIL_ROWS, skin_maps) for photo in found[start : start + _PAGE]]
            yield [Portraits("", [[view for group in groups for view in group]], _THUMBNAIL_ROWS)]
        yield [_photos_table(found)]
    if len(found) > 1 or found.scored:
        yield [Remark(tally(found)), *([score_facts(found)] if found.scored else [])]


def photo_report(photo: Photo, rows: int, pictures: bool, skin_maps: bool) -> Document:
    blocks: Document = [Remark(f"{photo.image}: {_how_many(photo)}", "good" if photo.faces else "doubt")]
    if pictures:
        rows = max(rows // 2, _THUMBNAIL_ROWS) if skin_maps else rows
        blocks.append(Portraits("", [_views(photo, rows, skin_maps)], rows))
    return [*blocks, faces_table(photo.faces)] if photo.faces else blocks


def faces_table(faces: Sequence[Found]) -> Table:
    """Numbered as the boxes are."""
    columns = [">face", ">x", ">y", ">width", ">height", ">score"]
    rows = [[str(number), *map(str, face.box), f"{face.score:.2f}"] for number, face in enumerate(faces, 1)]
    for row, face in zip(rows, faces, strict=True):
        if face.answer:
            closest = face.answer.matches[0]
            row += [face.name, closest.person, figures.distance(closest.distance)]
    return Table("", columns + ["name", "closest", ">distance"] * any(face.answer for face in faces), rows)


def tally(found: Detections) -> str:
    faces, empty = sum(len(photo.faces) for photo in found), sum(not photo.faces for photo in found)
    return f"{counted(faces, 'face')} in {counted(len(found), 'picture')}" + f"; {empty:,} with none" * bool(
        empty
    )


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
    columns = ["x", "y", "width", "height", "score", *["verdict", "person", "closest", "distance"] * named]
    for photo in found:
        if not photo.faces:
            yield {"image": photo.image, **dict.fromkeys(columns)}
        for box, score, answer in photo.faces:
            about = [answer.verdict.key, answer.person, *answer.matches[0][:2]] if answer else []
            yield {"image": photo.image, **dict(zip(columns, [*box, score, *about], strict=True))}


def _how_many(photo: Photo) -> str:
    return counted(len(photo.faces), "face") if photo.faces else "no face"


def _views(photo: Photo, rows: int, skin_maps: bool) -> list[Portrait]:
    width, height = photo.size
    longest = round(rows * _PIXELS_A_ROW * min(max(width / height, 1), 3))
    caption = (
        [figures.short_path(photo.image), _how_many(photo)]
        if rows <= _THUMBNAIL_ROWS
        else [f"{width}x{height}"]
    )
    views = [Portrait(photo.marked(longest), caption)]
    if skin_maps:
        skin, voted = photo.skin_maps()
        views += [Portrait(skin, ["skin"]), Portrait(voted, ["after the vote"])]
    return views


def _photos_table(found: Detections) -> Table:
    named = any(face.answer for photo in found for face in photo.faces)
    rows = [
        [
            figures.short_path(photo.image),
            str(len(photo.faces)),
            f"{photo.faces[0].score:.2f}" if photo.faces else "-",
            *[", ".join(face.name for face in photo.faces)] * named,
        ]
        for photo in found
    ]
    return Table("", ["picture", ">faces", ">best score", *["names"] * named], rows)
