"""Measuring: data sets, recipes, and other systems' results."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from facetui.api.arguments import Names, Notice, Pictures, labelled, model_of, tell, warn
from facetui.api.ready_made import ReadyMade
from facetui.api.results import Results, checked_requests
from facetui.engine.collection.audit import Audit, audit
from facetui.engine.core.arrays import Floats
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.settings import alternatives
from facetui.engine.core.threads import own_threads
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.pair_sets import open_pair_set
from facetui.engine.evaluation.attributes import require_attribute
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.conditions import parse_conditions
from facetui.engine.evaluation.degradations import parse_degradations
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.evaluation.export import write_scores
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.sweep import Sweep
from facetui.engine.evaluation.sweep import sweep as run_sweep
from facetui.engine.recognition.loading import load
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe, combinations

if TYPE_CHECKING:
    from facetui.engine.collection.clustering import Clustering
    from facetui.engine.collection.search import Search


@own_threads()
def dataset(
    pictures: Pictures,
    names: Names | None = None,
    *,
    person: str | None = None,
    quick: bool = False,
    progress: Progress = silent,
    **recipe: Any,
) -> Audit:
    """People, counts, sizes and problems. `quick` leaves out near-duplicates and wrong labels.

    Further keywords are the options of the recipe by which labels are checked.
    """
    chosen = Recipe.of(recipe)
    picture_set = PictureSet([load(labelled(pictures, names, person), chosen, progress)])
    return audit(picture_set, chosen, quick=quick, progress=progress)


@own_threads()
def evaluate(
    pictures: Pictures,
    names: Names | None = None,
    *,
    model: Model | StrPath | None = None,
    by: str | Sequence[str] | None = None,
    quality: str | None = None,
    degrade: str | Sequence[str] | None = None,
    test_names: Names | None = None,
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **options: Any,
) -> Results:
    """Train and test by a protocol, or test a finished `model`.

    Further keywords are the protocol's and the recipe's options. A list of values gives a result for each.
    """
    given = [name for name, value in options.items() if value is not None and name != "closed_set"]
    if model is not None and given:
        flag = given[0].replace("_", "-")
        raise FacetuiError(f"--model is tested as it is, on all the pictures given; leave out --{flag}")
    degradations = parse_degradations(degrade or ())
    ready_made = ReadyMade.take(pictures, options)
    if degradations and ready_made.is_all:
        raise FacetuiError("ready-made embeddings cannot be degraded; give the model itself as --method")
    experiment, recipes = plan(pictures, names, test_names, person, options, ready_made.dataset)
    if model and experiment.protocol.pairs:
        raise FacetuiError(f"{pictures} holds pairs and names nobody; leave out --model")
    requests = checked_requests(by or (), quality, experiment.attribute_names)
    for conditions in filter(None, (experiment.protocol.enroll_where, experiment.protocol.test_where)):
        for each in parse_conditions(conditions):
            require_attribute(each.attribute, experiment.attribute_names)

    if model:
        comparison = experiment.check(model_of(model), progress, degradations)
    else:
        first, recipes = recipes[0], [] if ready_made.is_all else recipes
        comparison = experiment.compare(recipes, progress, degradations, ready_made.embeddings, first)
    tell(notice, comparison.skipped, comparison.doubts)
    return Results.of(comparison, requests, quality)


@own_threads()
def sweep(
    pictures: Pictures,
    names: Names | None = None,
    *,
    components: object = "1:50",
    test_names: Names | None = None,
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **options: Any,
) -> Sweep:
    """Rank-1 and EER against the number of components, for each recipe (eigenfaces by default)."""
    counts = [Recipe.of({"components": count}).components or 1 for count in alternatives(components)]
    experiment, recipes = plan(pictures, names, test_names, person, {"method": "eigenfaces"} | options)
    result = run_sweep(experiment, recipes, counts, progress)
    picture_set = experiment.picture_set(recipes[-1])
    tell(notice, picture_set.skipped, picture_set.doubts)
    return result


@own_threads()
def scores(
    files: StrPath | Sequence[StrPath],
    *,
    lower_is_alike: bool = False,
    histogram: bool | None = None,
    threshold: float | None = None,
    seed: int = 0,
    by: str | Sequence[str] | None = None,
    quality: str | None = None,
    progress: Progress = silent,
    **protocol: Any,
) -> Results:
    """The same results for another system's score files, or its embeddings split by a protocol."""
    from facetui.engine.evaluation.external import evaluate_files

    checked = Recipe(seed=seed, threshold=threshold)
    comparison = evaluate_files(
        [files] if isinstance(files, str | os.PathLike) else list(files),
        Protocol.of(protocol),
        seed=checked.seed,
        lower_is_alike=lower_is_alike,
        histogram=histogram,
        threshold=checked.threshold,
        progress=progress,
    )
    known = comparison.results[0].catalogue.attributes.names
    return Results.of(comparison, checked_requests(by or (), quality, known), quality)


def save_report(
    result: "Comparison | Sweep | Clustering | Search", path: StrPath, thresholds: Floats | None = None
) -> None:
    """Write one self-contained HTML file, with faces and vector plots."""
    from facetui.render import report
    from facetui.render.webpage import save_webpage

    if isinstance(result, Sweep):
        save_webpage(f"facetui: {result.origin.data}", report.sweep_page(result), path)
    elif isinstance(result, Comparison):
        save_webpage(
            f"facetui: {result.results[0].origin.data}", report.full_report(result, thresholds), path
        )
    else:
        from facetui.render.collections import faces_page

        save_webpage(*faces_page(result), path)


def save_scores(result: Comparison | Evaluation, path: StrPath) -> None:
    """Write one system's trials in bob's CSV form."""
    first, *others = result.results if isinstance(result, Comparison) else [result]
    if others:
        raise FacetuiError("--save-scores writes one system's trials; run one recipe at a time, not degraded")
    write_scores(first, path)


def plan(
    pictures: Pictures,
    names: Names | None,
    test_names: Names | None,
    person: str | None,
    options: dict[str, Any],
    opened: Dataset | None = None,
) -> tuple[Experiment, list[Recipe]]:
    """`opened` is the data set of `pictures`, if the caller has it."""
    given = {each.name: options.pop(each.name) for each in Protocol.options() if each.name in options}
    test = None if given.get("test") is None else labelled(given["test"], test_names, person)
    paired = open_pair_set(pictures) if names is None and isinstance(pictures, str | os.PathLike) else None
    if paired:
        if other := [name for name, value in given.items() if value and name not in ("pairs", "repeats")]:
            raise FacetuiError(f"{paired.source} has its own pairs; leave out --{other[0].replace('_', '-')}")
        given["pairs"] = given.get("pairs") or paired.source
    protocol, recipes = Protocol.of(given | {"test": test and test.source}), combinations(options)
    if len({each.seed for each in recipes}) > 1 and {each.method for each in recipes} != {"network"}:
        raise FacetuiError(
            "several seeds would share one split, and only the network is random; use --repeats"
        )
    data = opened or paired or labelled(pictures, names, person)
    return Experiment(data, protocol, test, recipes[0].seed), recipes
