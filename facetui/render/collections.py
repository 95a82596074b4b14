"""Scans, clusters, searches and edits, in words and faces."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from facetui.render.document import Document, Facts, Portrait, Portraits, Remark, Table, Tone
from facetui.render.figures import counted, distance, people, short_path

if TYPE_CHECKING:  # a scan that finds nothing new does not wait for these
    from facetui.engine.collection.clustering import Clustering
    from facetui.engine.collection.editing import Edit
    from facetui.engine.collection.forgetting import Forgotten
    from facetui.engine.collection.review import Review, Suggestion
    from facetui.engine.collection.search import Search
    from facetui.engine.collection.table import FaceTable


class _Extent(NamedTuple):
    """How much of a result is shown."""

    lines: int  # of a table
    groups: int  # with faces
    faces_of_group: int
    matches: int


_IN_A_TERMINAL, _ON_A_PAGE = _Extent(40, 8, 4, 24), _Extent(5000, 300, 24, 1000)
_NUMBERS_LISTED = 20
_DONE = {
    "name": "named",
    "import": "imported the names of",
    "unname": "took the name from",
    "move": "moved",
    "merge": "merged",
    "split": "split off",
    "add": "added",
    "exclude": "excluded",
    "restore": "restored",
    "reject": "rejected a suggestion for",
}


def scan_report(scan: Mapping[str, Any]) -> Document:
    done = [
        f"{scan[each]:,} {each}"
        for each in ("added", "changed", "moved", "missing", "unchanged", "forgotten")
        if scan[each]
    ]
    if scan["skipped"]:
        done.append(f"{len(scan['skipped']):,} skipped")
    named = (
        f"{counted(scan['named_faces'], 'face')}, of {people(scan['people'])}"
        if scan["people"]
        else "nobody yet"
    )
    if scan["names_taken"]:
        named += f" ({scan['names_taken']:,} just now, from their folders or list)"
    facts = [
        ("photos", ", ".join(done) or "none"),
        (
            "holds",
            f"{counted(scan['faces'], 'face')} in {counted(scan['photos'], 'photo')}, by {scan['method']}",
        ),
        ("named", named),
    ]
    next_step = shlex.join(["facetui", "tui", scan["collection"]])
    return [Facts(facts), Remark(f"saved {scan['collection']}; name its people with `{next_step}`", "good")]


def clusters_report(clustering: "Clustering", with_faces: bool, most: _Extent = _IN_A_TERMINAL) -> Document:
    table = clustering.table
    groups = [each for each in clustering.groups if len(each.rows) > 1 or each.name]
    rows = [
        [str(each.number), each.name or "", f"{len(each.rows):,}", short_path(table.image(each.rows[-1]))]
        for each in groups[: most.lines]
    ]
    blocks: Document = []
    for group in groups[: most.groups] if with_faces else []:
        # The most typical face says who it is, and the least typical show whether to believe it.
        shown = [group.rows[-1], *group.rows[:-1][: most.faces_of_group - 1]]
        title = f"{group.name or f'group {group.number}'}: {counted(len(group.rows), 'face')}"
        blocks.append(Portraits(title, _portraits(table, shown), rows=6))
    if rows:
        blocks.append(Table("", [">group", "person", ">faces", "for example"], rows, len(groups) - len(rows)))
    faces, alone = sum(len(each.rows) for each in clustering.groups), len(clustering.groups) - len(groups)
    facts = [
        ("faces", f"{faces:,} in {counted(len(table.images), 'picture')}"),
        ("groups", f"{len(groups):,}, and {counted(alone, 'face that matches', 'faces that match')} nobody"),
    ]
    if faceless := len(table.faceless_images):
        facts.append(("no face", counted(faceless, "picture")))
    return [*blocks, Facts(facts)]


def search_report(search: "Search", with_faces: bool, most: _Extent = _IN_A_TERMINAL) -> Document:
    table, rows = search.table, []
    portraits: list[list[Portrait]] = []
    for row, far, is_match in zip(
        search.rows[: most.lines].tolist(), search.distances, search.is_match, strict=False
    ):
        verdict, image = "match" if is_match else "no", short_path(table.image(row))
        rows.append([str(table.numbers[row]), distance(far), verdict, table.labels.name_of(row) or "", image])
        is_shown = with_faces and len(portraits) < most.matches
        if is_shown and (pixels := table.thumbnail(row)) is not None:
            tone: Tone = "good" if is_match else "doubt"
            portraits.append([Portrait(pixels, [f"{distance(far)} {verdict}", image], tone)])
    blocks: Document = [
        Portraits("Sought", [[Portrait(each, ["example"])] for each in search.examples], rows=6),
        Portraits("Found", portraits, rows=6),
    ]
    if rows:
        columns = [">face", ">distance", "verdict", "person", "picture"]
        blocks.append(Table("", columns, rows, len(search.rows) - len(rows)))
    found = f"{search.matches:,} of {counted(search.searched, 'face')}"
    found += f", up to a distance of {distance(search.threshold)}"
    blocks.append(Facts([("matches", found)]))
    return blocks if rows else [*blocks, Remark("--top N lists the closest faces all the same")]


def faces_page(result: "Clustering | Search") -> tuple[str, Document]:
    """The title and the contents of an HTML report, which starts with the summary."""
    from facetui.engine.collection.clustering import Clustering

    if isinstance(result, Clustering):
        title, blocks = "facetui: who is the same person", clusters_report(result, True, _ON_A_PAGE)
    else:
        title, blocks = "facetui: faces found", search_report(result, True, _ON_A_PAGE)
    return title, sorted(blocks, key=lambda block: not isinstance(block, Facts))


def suggestions_report(review: "Review", with_faces: bool) -> Document:
    from facetui.render.datasets import likely_misses

    table, suggestions = review.table, review.suggestions
    blocks: Document = []
    for each in suggestions[: _IN_A_TERMINAL.groups] if with_faces else []:
        faces = _portraits(table, each.rows[:2].tolist())
        for name in filter(None, [each.name, each.new_name]):
            faces += _portraits(table, review.named[name].rows[-1:].tolist(), name)
        blocks.append(Portraits(f"{each.number}: {question(each)}", faces, rows=6))
    rows = [[str(each.number), question(each), short_path(table.image(each.rows[0]))] for each in suggestions]
    if rows:
        blocks.append(Table("", [">number", "suggestion", "picture"], rows))
    facts = [
        ("suggestions", f"{len(rows):,}; answer with `accept NUMBER` or `reject NUMBER`" if rows else "none")
    ]
    if review.trial.planted and table.recipe:
        facts.append(("misses", likely_misses(review.trial, table.recipe.method)))
    return [*blocks, Facts(facts)]


def question(suggestion: "Suggestion") -> str:
    """What accepting it would do."""
    mend, _, _, rows, name, new_name = suggestion
    faces = counted(len(rows), "face")
    if mend == "add":
        return f"add {faces} to {new_name}?"
    if mend == "merge":
        return f"merge {name} into {new_name}?"
    if new_name:
        return f"move {faces} from {name} to {new_name}?"
    return f"split {faces} off {name}?" if mend == "split" else f"take {faces} out of {name}?"


def edit_words(edit: "Edit | None") -> str:
    if edit is None:
        return "nothing needed changing"
    words = f"{_DONE.get(edit.action, edit.action)} {counted(edit.faces, 'face')}"
    if len(edit.people) > 1:
        return f"{words} ({people(len(edit.people))})"
    return f"{words} ({edit.people[0]})" if edit.people else words


def log_report(edits: "Sequence[Edit]") -> Document:
    rows = [[str(each.number), each.time, edit_words(each)] for each in edits]
    return [Table("", [">edit", "time", "what"], rows)] if rows else [Remark("no edit has been made")]


def forgotten_words(name: str, forgotten: "Forgotten") -> str:
    words = f"forgot {name}: {counted(forgotten.faces, 'face')}"
    words += f", and the records of {counted(forgotten.photos, 'photo')}"
    if forgotten.other_faces:
        words += f", with {counted(forgotten.other_faces, 'unnamed face')} in them"
    if doubtful := forgotten.doubtful_faces:
        numbers = " ".join(map(str, doubtful[:_NUMBERS_LISTED]))
        words += f". {counted(len(doubtful), 'face')} that may be theirs stayed"
        words += f" ({numbers}); if they are, name and forget those too"
    if kept := forgotten.telltale_photos:
        words += f". The name is still in the path of {counted(len(kept), 'photo')} of others"
        words += f", such as {kept[0]}; move those, and scan them"
    return words


def _portraits(table: "FaceTable", rows: Sequence[int], name: str = "") -> list[list[Portrait]]:
    return [
        [Portrait(pixels, [name or f"face {table.numbers[row]}", short_path(table.image(row))])]
        for row in rows
        if (pixels := table.thumbnail(row)) is not None
    ]
