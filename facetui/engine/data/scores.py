"""Other systems' scores: bob's files, and PyEER's pairs of a genuine and an impostor file."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.arrays import Flags, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.data.candidate_lists import read_candidate_lists
from facetui.engine.data.names import lookalikes
from facetui.engine.data.score_columns import Columns, Names, read_columns
from facetui.engine.data.score_histograms import impostor_scores
from facetui.engine.data.score_set import ScoreSet
from facetui.engine.data.trial_labels import is_genuine

_PLAIN_WORDS = r"genuines?|impost[eo]rs?"
_IMPOSTOR_WORDS = (
    r"imps?|non[_-]?(?:mated?|match\w*?|targets?)|mismatch\w*?|false|neg|negatives?|diff|different"
)
_GENUINE_WORDS = r"gens?|mated?|match(?:es|ed)?|targets?|clients?|true|pos|positives?|same"
_SIDE = (
    rf"(?i)(?P<impostor>impost[eo]rs?|(?<![a-z])(?:{_IMPOSTOR_WORDS})(?![a-z]))"
    rf"|genuines?|(?<![a-z])(?:{_GENUINE_WORDS})(?![a-z])"
)


def read_scores(
    paths: Sequence[StrPath], *, lower_is_alike: bool = False, histogram: bool | None = None
) -> list[ScoreSet]:
    """A score set for each system, in the order given. NaN scores are left out, with a note.

    `histogram` says whether impostor files are PyEER's histograms; by default their numbers must tell.
    """
    if lists := read_candidate_lists([os.fspath(path) for path in paths]):
        return [replace(each, lower_is_alike=lower_is_alike) for each in lists]
    files = [read_columns(os.fspath(path)) for path in paths]
    named = {_side(file.path) for file in files if _is_plainly_named(file.path)}
    systems: dict[int, ScoreSet] = {}
    halves: dict[int, Columns] = {}
    for at, file in enumerate(files):
        genuine = _genuine(file)
        # Fields before a PyEER score can be anything, so they may happen to look like bob's.
        plainly_half = named >= {True, False} and _is_plainly_named(file.path)
        is_one_kind = genuine is not None and (genuine.all() or not genuine.any())
        if genuine is None or plainly_half or (is_one_kind and len(files) > 1):
            halves[at] = file
        else:
            systems[at] = _whole(file, genuine)
    for first, second in _paired(halves):
        impostor = impostor_scores(halves[second], halves[first], histogram, lower_is_alike)
        systems[min(first, second)] = _joined(halves[first], impostor)
    if histogram and not halves:
        raise FacetuiError("--histogram is for an impostor file that comes with a genuine file; leave it out")
    namesakes = Counter(system.name for system in systems.values())
    return [
        replace(
            system,
            name=system.name if namesakes[system.name] == 1 else files[at].path,
            lower_is_alike=lower_is_alike,
        )
        for at, system in sorted(systems.items())
    ]


def _genuine(file: Columns) -> Flags | None:
    """Which rows are genuine, if the file says."""
    if label := file.text.get("label"):
        return np.array([is_genuine(name) for name in label.names])[label.codes]
    if "claimed" not in file.text:
        return None
    claimed, real = file.text["claimed"], file.text["real"]
    codes = {name: code for code, name in enumerate(claimed.names)}
    same: Flags = np.array([codes.get(name, -1) for name in real.names])[real.codes] == claimed.codes
    return same


def _whole(file: Columns, genuine: Flags) -> ScoreSet:
    kept, notes = _scored(file.score, genuine, file.path, file.path)
    system = ScoreSet(Path(file.path).stem, file.score[kept], genuine[kept], notes=(*file.notes, *notes))
    system = replace(system, lost_genuine=bool(system.genuine.sum() < genuine.sum()))
    text = {field: Names(codes[kept], names) for field, (codes, names) in file.text.items()}
    if "claimed" in text:
        used, claimed = _renumbered(text["claimed"].codes, len(text["claimed"].names))
        system = replace(
            system,
            claimed=claimed,
            claimed_people=[text["claimed"].names[at] for at in used],
            notes=(*system.notes, *lookalikes(text["claimed"].names + text["real"].names)),
        )
    if "probe" in text:
        # Two people may each have a probe called 1.png.
        probe, real = text["probe"], text["real"]
        people = len(real.names)
        used, codes = _renumbered(probe.codes * people + real.codes, len(probe.names) * people)
        names, owners = [probe.names[at // people] for at in used], [real.names[at % people] for at in used]
        system = replace(system, probe=codes, probe_names=names, probe_people=owners)
    return system


def _renumbered(codes: Ints, bound: int) -> tuple[list[int], Ints]:
    """The codes in use, all below `bound`, and each row's place among them."""
    if bound > 4 * len(codes):
        values, places = np.unique(codes, return_inverse=True)
        return values.tolist(), places
    used = np.zeros(bound, bool)
    used[codes] = True
    return np.flatnonzero(used).tolist(), (used.cumsum() - 1)[codes]


def _joined(genuine: Columns, impostor: Columns) -> ScoreSet:
    score = np.concatenate([genuine.score, impostor.score])
    flags = np.arange(len(score)) < len(genuine.score)
    kept, notes = _scored(score, flags, genuine.path, impostor.path)
    taken = f"took {genuine.path} for the genuine scores and {impostor.path} for the impostor scores"
    name = _system_name(genuine.path) if _side(genuine.path) else ""
    name = name or f"{Path(genuine.path).stem} + {Path(impostor.path).stem}"
    return ScoreSet(name, score[kept], flags[kept], notes=(taken, *genuine.notes, *impostor.notes, *notes))


def _scored(
    score: NDArray[np.float64], genuine: Flags, genuine_path: str, impostor_path: str
) -> tuple[Flags | slice, list[str]]:
    """The rows that have a score, and a note on the others. Both kinds of comparison must be among them."""
    kept = ~np.isnan(score)
    lost = []
    for kind, rows, path in (("genuine", genuine, genuine_path), ("impostor", ~genuine, impostor_path)):
        if not (rows & kept).any():
            numbers = " that are numbers" if rows.any() else ""
            raise FacetuiError(f"{path} has no {kind} scores{numbers}; error rates need both kinds")
        lost.append(f"{np.count_nonzero(rows & ~kept):,} {kind}")
    if kept.all():
        return slice(None), []
    return kept, [f"{' and '.join(lost)} comparisons have no score (NaN) and are left out of every rate"]


def _paired(halves: dict[int, Columns]) -> list[tuple[int, int]]:
    """(genuine, impostor) for each system: by matching names, else in order with the genuine file first."""
    sides = {at: _side(file.path) for at, file in halves.items()}
    keys = {at: re.sub(_SIDE, "", file.path) for at, file in halves.items()}
    for at, file in halves.items():
        genuine = _genuine(file)
        if sides[at] is None and genuine is not None:  # it is no half, so it must have both kinds
            _scored(file.score, genuine, file.path, file.path)
    pairs = []
    left = list(halves)
    for alike in (True, False):
        for first in [at for at in left if sides[at]]:
            partners = (at for at in left if sides[at] is False and (not alike or keys[at] == keys[first]))
            if (second := next(partners, None)) is not None:
                pairs.append((first, second))
                left = [at for at in left if at not in (first, second)]
    while left:
        first, *left = left
        if not left or (sides[first] is not None and sides[first] == sides[left[0]]):
            lacking = {True: "impostor scores", False: "genuine scores", None: "labels"}[sides[first]]
            raise FacetuiError(
                f"{halves[first].path} has no {lacking}; give one file of genuine scores and one of impostors"
                + (", or its file of true `query template` pairs" if halves[first].width == 3 else "")
            )
        second, *left = left
        pairs.append((second, first) if sides[first] is False or sides[second] else (first, second))
    return pairs


def _is_plainly_named(path: str) -> bool:
    """Whether a file's name has the very word genuine or impostor."""
    return re.search(_PLAIN_WORDS, Path(path).name.lower()) is not None


def _side(path: str) -> bool | None:
    """True if a file's name, or else its folder's, says genuine; False if impostor."""
    folder = Path(path).parent.name
    for name in (Path(path).name, folder if re.fullmatch(_PLAIN_WORDS, folder.lower()) else ""):
        matches = list(re.finditer(_SIDE, name))
        plain = [match for match in matches if re.fullmatch(_PLAIN_WORDS, match[0].lower())]
        if matches:
            return not (plain or matches)[-1]["impostor"]
    return None


def _system_name(path: str) -> str:
    return re.sub(r"([ ._-])[ ._-]+", r"\1", re.sub(_SIDE, "", Path(path).stem)).strip(" ._-")
