"""The report on a data set."""

from collections.abc import Sequence

from facetui.engine.collection.audit import Audit, Finding
from facetui.engine.collection.label_errors import Trial
from facetui.engine.data.folders import Skipped
from facetui.engine.evaluation.statistics import wilson_interval
from facetui.render.document import Document, Facts, Heading, Portrait, Portraits, Remark, Table
from facetui.render.figures import counted, first_few, people, short_path

_LISTED = 20
_SHOWN = 4
_WORTH_A_HINT = 0.1


def dataset_report(audit: Audit) -> Document:
    counts = audit.counts

    def portrait(picture: int) -> Portrait:
        return Portrait(
            audit.picture_set.face(picture).portrait,
            [audit.picture_set.names[picture], short_path(audit.picture_set.images[picture])],
        )

    def finding(
        title: str, columns: list[str], rows: list[list[str]], groups: Sequence[Sequence[int]]
    ) -> Document:
        shown = [[portrait(picture) for picture in group[:3]] for group in groups[:_SHOWN]]
        return [_listed(title, columns, rows), Portraits("", shown)] if rows else []

    def named(picture: int) -> str:
        return f"{short_path(audit.picture_set.images[picture])} ({audit.picture_set.names[picture]})"

    most = sorted(counts.items(), key=lambda item: -item[1]) if len(counts) > 2 * _LISTED else counts.items()
    problems = [
        *_reasons("Skipped", audit.picture_set.skipped),
        *_reasons("In doubt", audit.picture_set.doubts),
        *finding(
            "Duplicates",
            ["identical pictures"],
            [[", ".join(map(named, group))] for group in audit.duplicates],
            audit.duplicates,
        ),
        *finding(
            "Near-duplicates",
            ["picture", "is nearly", ">correlation"],
            [[named(first), named(second), f"{alike:.3f}"] for first, second, alike in audit.near_duplicates],
            [pair[:2] for pair in audit.near_duplicates],
        ),
        *finding(
            "Likely wrong labels",
            ["picture", "mend"],
            [[named(each.pictures[0]), _mend(audit, each, "it")] for each in audit.suspects],
            [each.shown for each in audit.suspects],
        ),
        *finding(
            "One person under two names",
            ["name", "mend"],
            [[audit.names_in(each)[0], _mend(audit, each, "all")] for each in audit.two_names],
            [each.shown for each in audit.two_names],
        ),
        *finding(
            "Two people under one name",
            ["pictures", "mend"],
            [
                [", ".join(map(named, each.pictures)), _mend(audit, each, "these")]
                for each in audit.two_people
            ],
            [each.shown for each in audit.two_people],
        ),
    ]
    rows = [[person, str(count)] for person, count in most]
    return [
        Table("", ["person", ">pictures"], rows[: 2 * _LISTED], max(len(rows) - 2 * _LISTED, 0)),
        *problems,
        Heading(audit.dataset.name),
        dataset_facts(audit),
        *(Remark(note, "doubt") for note in audit.notes),
    ]


def dataset_facts(audit: Audit) -> Facts:
    counts = audit.counts
    least, most = min(counts.values()), max(counts.values())
    each = f"{least} each" if least == most else f"{least} to {most} each"
    found = [
        counted(len(items), noun, plural)
        for items, noun, plural in (
            (audit.picture_set.skipped, "skipped", "skipped"),
            (audit.picture_set.doubts, "in doubt", "in doubt"),
            (audit.duplicates, "set of duplicates", "sets of duplicates"),
            (audit.near_duplicates, "near-duplicate", ""),
            (audit.suspects, "likely wrong label", ""),
            (audit.two_names, "person under two names", "people under two names"),
            (audit.two_people, "name for two people", "names for two people"),
        )
        if items
    ]
    return Facts(
        [
            ("holds", f"{people(len(counts))}, {counted(len(audit.faces), 'picture')} ({each})"),
            (
                "kind",
                "photos, cut to their main face" if audit.picture_set.cropped else "face crops, used whole",
            ),
            ("sizes", first_few([f"{size} ({count:,})" for size, count in audit.sizes.items()], 3)),
            ("problems", ", ".join(found) or "none found"),
            *([("misses", likely_misses(audit.trial, audit.method))] if audit.trial.planted else []),
        ]
    )


def likely_misses(trial: Trial, method: str) -> str:
    """How far to trust that no other label is wrong."""
    missed = 1 - trial.found / trial.planted
    low, high = wilson_interval(missed, trial.planted)
    words = f"likely {low:.0%} to {high:.0%} of wrong labels: "
    words += f"{method} found {trial.found} of {trial.planted} that were planted as a test"
    return f"{words}; --method deep may find more" if missed > _WORTH_A_HINT and method != "deep" else words


def _mend(audit: Audit, finding: Finding, what: str) -> str:
    new_name = audit.names_in(finding)[1]
    return f"move {what} to {new_name}" if new_name else f"take {what} out: nobody else here matches"


def _listed(title: str, columns: list[str], rows: list[list[str]]) -> Table:
    return Table(title, columns, rows[:_LISTED], max(len(rows) - _LISTED, 0))


def _reasons(title: str, pictures: Sequence[Skipped]) -> Document:
    return [_listed(title, ["file", "reason"], [list(each) for each in pictures])] if pictures else []
