"""The headline figures of an evaluation, or of several side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.result import FP_RATES, Evaluation, Origin
from facetui.render import figures
from facetui.render.document import Document, Facts, Heading, Remark, Table, Tone
from facetui.render.figures import TITLES, counted, mean_and_error, percent, rate_and_interval, with_interval

Summary = Mapping[str, Any]

_MEAN_AND_ERROR = "mean ± SE"
_MOST_FP_RATES = 3  # as many columns as a narrow terminal holds


def comparison_summary(comparison: Comparison) -> Document:
    results = comparison.as_they_are
    summaries = [result.summary() for result in results]
    blocks: Document = [Heading("Summary")]
    for origin in dict.fromkeys(result.origin for result in results):
        blocks.append(origin_facts(origin))
    for setting in dict.fromkeys(result.pairs.setting for result in results if result.pairs):
        blocks.append(Facts([("setting", setting)]))
    blocks += summary_tables(summaries) if results[1:] else [_headline(results[0], summaries[0])]
    for contest in comparison.contests:
        verdict = "is really better than" if contest.is_significant else "is not shown to be better than"
        lead = f"{100 * contest.lead:+.1f} points, p = {contest.p_value:.2g}"
        tone: Tone = "good" if contest.is_significant else ""
        blocks.append(Remark(f"{contest.best} {verdict} {contest.other} ({lead})", tone))
    notes = dict.fromkeys(comparison.notes)
    for count, what in ((len(comparison.skipped), "skipped"), (len(comparison.doubts), "in doubt")):
        if count:
            notes[f"{counted(count, 'picture')} {what}; `facetui dataset` lists why"] = None
    return blocks + [Remark(note, "doubt") for note in notes]


def summary_tables(summaries: Sequence[Summary]) -> list[Table]:
    return [table for table in (_side_by_side(summaries), _true_accepts(summaries)) if table.columns[1:]]


def origin_facts(origin: Origin) -> Facts:
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    return Facts(
        [
            ("data", f"{origin.data} (fingerprint {origin.fingerprint}, facetui {origin.version})"),
            ("protocol", origin.protocol + seed),
        ]
    )


def _headline(result: Evaluation, summary: Summary) -> Facts:
    counts = summary["counts"]
    trials = f"{counts['genuine']:,} genuine and {counts['impostor']:,} impostor"
    if "probes" in counts:
        trials += f", from {counted(counts['probes'], 'probe')}"
    rows = [("recipe" if result.recipe else "system", result.label), ("trials", trials)]
    for key, title in TITLES.items():
        if key == "pair_accuracy_error" and result.pairs:
            rows.append((_MEAN_AND_ERROR, mean_and_error(summary)))
        elif summary.get(key) is not None:
            rows.append((title, with_interval(summary, key)))
    if result.query_seconds is not None:
        rows.append(("time", figures.timing(result.train_seconds, result.query_seconds)))
    if summary["intervals"]:
        rows.append(("", "ranges are 95% intervals over people"))
    return Facts(rows)


def _present(summaries: Sequence[Summary], *keys: str) -> list[str]:
    return [key for key in keys if any(each.get(key) is not None for each in summaries)]


def _side_by_side(summaries: Sequence[Summary]) -> Table:
    columns = {"method": [each["label"] for each in summaries]}
    for key in _present(summaries, "rank1", "pair_accuracy"):
        columns[f">{TITLES[key]} (95%)"] = [
            rate_and_interval(each.get(key), each["intervals"].get(key)) for each in summaries
        ]
    if all("pair_accuracy" in each for each in summaries):
        columns[f">{_MEAN_AND_ERROR}"] = list(map(mean_and_error, summaries))
    for key in _present(summaries, "accuracy", "precision", "eer"):
        columns[f">{TITLES[key]}"] = [percent(each.get(key)) for each in summaries]
    for key in _present(summaries, "train_seconds", "query_seconds"):
        columns[f">{key.removesuffix('_seconds')}"] = [figures.duration(each[key]) for each in summaries]
    return Table("", list(columns), list(zip(*columns.values(), strict=True)), name="summary")


def _true_accepts(summaries: Sequence[Summary]) -> Table:
    """At the finest false accept rates that the trials can show."""

    def cell(summary: Summary, key: str) -> str:
        if summary[key] is None:
            return "-"
        interval = summary["intervals"].get(key)
        return rate_and_interval(1 - summary[key], interval and (1 - interval[1], 1 - interval[0]))

    rates = {f"fn_at_fp_{rate}": rate for rate in FP_RATES}
    keys = _present(summaries, *rates)[-_MOST_FP_RATES:]
    columns = ["method", *(f">TAR at FAR {100 * rates[key]:g}%" for key in keys)]
    rows = [[each["label"], *(cell(each, key) for key in keys)] for each in summaries]
    return Table("True accept rates (95%)", columns, rows, name="tar at far")
