"""Another system's files, turned into the same results as facetui's own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.embeddings import holds_embeddings
from facetui.engine.data.scores import read_scores
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.of_embeddings import evaluate_embeddings
from facetui.engine.evaluation.of_scores import evaluate_scores
from facetui.engine.evaluation.protocol import Protocol


def evaluate_files(
    paths: Sequence[StrPath],
    protocol: Protocol | None = None,
    *,
    seed: int = 0,
    lower_is_alike: bool = False,
    histogram: bool | None = None,
    threshold: float | None = None,
    progress: Progress = silent,
) -> Comparison:
    """A result for each system. The protocol splits embeddings; `threshold` gives verdicts."""
    protocol = protocol or Protocol()
    embedded = [path for path in paths if holds_embeddings(path)]
    scored = [path for path in paths if path not in embedded]
    if not embedded and protocol != Protocol(closed_set=protocol.closed_set):
        raise FacetuiError("a score file holds its own trials; protocols apply to an .npz of embeddings")
    if not scored and lower_is_alike:
        raise FacetuiError("embeddings are always compared by cosine distance; leave out --lower-is-alike")
    results = [evaluate_embeddings(path, protocol, seed, threshold, progress) for path in embedded]
    systems = read_scores(scored, lower_is_alike=lower_is_alike, histogram=histogram)
    results += [evaluate_scores(each, threshold, progress) for each in systems]
    if protocol.closed_set:
        results = [each.as_closed_set() for each in results]
    files = tuple(Path(resolve(path)).absolute() for path in paths)
    return Comparison([replace(each, files=files) for each in results])
