"""The long work. Each job runs in a thread, on the state at its start, and yields changes as it goes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import facetui
from facetui.engine.collection.audit import audit
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import open_dataset
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.sweep import sweep
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.model import Model, train
from facetui.engine.recognition.recipe import Recipe
from facetui.render.figures import counted, people
from facetui.tui.session import history
from facetui.tui.session.runner import Job, Notice
from facetui.tui.session.sources import dataset_of
from facetui.tui.session.state import Change, Data, Held, Run, Setup, State, Swept, setting

Steps = Iterator[Change | Notice]
Edit = Callable[[Model, Job], Model]

TUNED = "a threshold or recipe was chosen on these test pictures, which flatters the figures"


def begin(state: State, model_file: str | None, job: Job) -> Steps:
    """Open what the command line named."""
    setup = state.setup
    if model_file:
        held = Held(facetui.load(model_file), "file", model_file)
        setup = replace(setup, recipe=held.model.recipe)
        state = replace(state, held=held, setup=setup)
        yield setting(held=held, setup=setup)
    if setup.sources:
        yield from open_data(state, setup, job)


def open_data(state: State, setup: Setup, job: Job) -> Steps:
    """Open a data set and train on it, or test on it a model that was loaded or edited."""
    job.title = "opening"
    given = state.held if state.held and state.held.is_given else None
    before = state.setup.recipe
    try:
        dataset = dataset_of(setup)
        if dataset is None:  # a threshold does not carry over between systems
            is_own = setup.sources == state.setup.sources and not given
            yield _external(setup if is_own else replace(setup, recipe=Recipe()), given, job)
            return
        if given or state.external:
            setup = replace(setup, recipe=given.model.recipe if given else Recipe())
        data, problem = _arranged(Experiment(dataset), setup, job)
    except FacetuiError as error:
        if not state.fingerprint:
            yield setting(problem=str(error))
        raise
    mark = data.material.fingerprint
    runs, swept = history.kept_runs(mark, setup), history.kept_sweep(mark, setup)
    tuned = any(run.tuned for run in runs)
    state = State(setup, mark, data, held=given, runs=runs, swept=swept, tuned=tuned, problem=problem)
    yield lambda now: state if now.setup.recipe == before else _with_recipe(state, now.setup.recipe)
    yield from _tested(state, given, job) if given else _trained(state, job, unsaved=not setup.is_tour)
    if setup.is_tour and not given and setup.recipe.method != "eigenfaces":
        yield from try_beside(state, Recipe(method="eigenfaces", seed=setup.recipe.seed), job)


def change_protocol(state: State, setup: Setup, job: Job) -> Steps:
    if state.data is None or setup.protocol.test != state.setup.protocol.test:
        yield from open_data(state, setup, job)
        return
    data, problem = _arranged(state.data.experiment, setup, job)
    if problem:
        raise FacetuiError(problem)
    yield lambda now: replace(now, setup=replace(now.setup, protocol=setup.protocol), data=data, problem="")
    state = replace(state, setup=setup, data=data)
    yield from _tested(state, state.held, job) if state.held and state.held.is_given else _trained(state, job)


def train_and_test(state: State, job: Job) -> Steps:
    assert state.data
    data, _ = _arranged(state.data.experiment, state.setup, job)
    yield from _trained(replace(state, data=data), job)


def try_beside(state: State, recipe: Recipe, job: Job) -> Steps:
    """Add a row to Compare, and leave the model as it is."""
    assert state.data
    job.title, setup = f"trying {recipe.method}", replace(state.setup, recipe=recipe)
    data, _ = _arranged(state.data.experiment, setup, job)
    run = _run_of(data.experiment.run(recipe, job.progress), setup, state.tuned)
    yield from _kept(
        history.keep_run, run, lambda now: now if now.run and now.run.key == run.key else now.with_run(run)
    )


def adopt_threshold(state: State, threshold: float, job: Job) -> Steps:
    """The trials do not depend on it, so nothing is trained again."""
    assert state.run and state.result and state.held
    setup = state.setup.with_option("verify_threshold", threshold)
    model = replace(state.held.model, recipe=setup.recipe)
    origin = "edited" if state.held.is_given else state.held.origin
    held = Held(model, origin, unsaved=True)
    result = replace(state.result, label=_label(held), recipe=setup.recipe, model=model, threshold=threshold)
    run = _run_of(result, setup, True, held.file if held.is_given else None)
    yield Notice(f"Claims are now accepted up to {threshold:g}. Naming has its own threshold, in Model.")
    yield from _kept(
        history.keep_run,
        run,
        lambda now: replace(now, setup=setup, held=held, run=run, tuned=True).with_run(run),
    )


def run_sweep(state: State, recipes: Sequence[Recipe], counts: Sequence[int], job: Job) -> Steps:
    assert state.data
    setup = replace(state.setup, recipe=recipes[0])
    experiment = _planned(state.data.experiment, setup)
    swept = Swept(setup, sweep(experiment, recipes, counts, job.progress))
    yield from _kept(history.keep_sweep, swept, setting(swept=swept))


def check_data(state: State, job: Job) -> Steps:
    assert state.data
    found = audit(state.data.experiment.dataset, state.setup.recipe.crop, progress=job.progress)
    yield setting(audit=found)


def load_model(state: State, path: str, job: Job) -> Steps:
    yield from _take(state, Held(facetui.load(path), "file", path), job)


def edit_model(state: State, edit: Edit, on_everything: bool, job: Job) -> Steps:
    """Enrol or forget."""
    assert state.model
    model = edit(_trained_on_all(state, job) if on_everything else state.model, job)
    yield Notice(f"The model now holds {_contents(model)}")
    yield from _take(state, Held(model, "edited", unsaved=True), job)


def set_thresholds(state: State, recipe: Recipe, job: Job) -> Steps:
    """Of a loaded or edited model, which training would not bring back."""
    assert state.model
    yield from _take(state, Held(replace(state.model, recipe=recipe), "edited", unsaved=True), job)


def save_model(state: State, path: str, on_everything: bool, job: Job) -> Steps:
    model = _trained_on_all(state, job) if on_everything else state.model
    assert model
    job.progress("Writing", 0, 1)
    facetui.save(model, path)

    def saved(now: State) -> State:
        if (held := now.held) is None:
            return now
        if held.model is model:
            held = replace(held, unsaved=False, path=path)
        elif held.path and Path(held.path).resolve() == Path(path).resolve():  # its file holds another now
            held = replace(held, unsaved=True, path=None)
        if on_everything and held.model is state.model and not state.is_stale:
            held = replace(held, unsaved=False)
        return replace(now, held=held)

    yield saved
    yield Notice(f"Saved {path}: {_contents(model)}")


def export_report(state: State, of_sweep: bool, path: str, job: Job) -> Steps:
    if of_sweep and state.swept:
        facetui.save_report(state.swept.sweep, path)
    else:
        material = state.data.material if state.data else None
        problems = (material.skipped, material.doubts) if material else ()
        facetui.save_report(Comparison(state.comparable, *problems), path)
    yield Notice(f"Saved {path}")


def _external(setup: Setup, given: Held | None, job: Job) -> Change:
    results = facetui.scores(
        setup.sources,
        lower_is_alike=setup.lower_is_alike,
        threshold=setup.recipe.threshold,
        seed=setup.recipe.seed,
        progress=job.progress,
        **setup.protocol.to_json(),
    ).results
    runs = tuple(_run_of(result, setup, False) for result in results)
    mark = runs[0].origin.fingerprint
    return lambda _: State(setup, mark, external=True, held=given, run=runs[0], runs=runs)


def _with_recipe(state: State, recipe: Recipe) -> State:
    return replace(state, setup=replace(state.setup, recipe=recipe))


def _planned(experiment: Experiment, setup: Setup) -> Experiment:
    """A copy for this job alone, which shares the decoded pictures."""
    return experiment.split_by(setup.protocol, setup.recipe.seed)


def _arranged(experiment: Experiment, setup: Setup, job: Job) -> tuple[Data, str]:
    """The data, decoded and split; and why it cannot be split, if so."""
    experiment = _planned(experiment, setup)
    if setup.protocol.test and experiment.test is None:
        experiment.test = open_dataset(setup.protocol.test, person=setup.person)
    material = experiment.material(setup.recipe, job.progress)
    try:
        if setup.protocol.pairs:
            first, second, _ = material.pairs(setup.protocol.pairs, experiment.dataset)
            return Data(experiment, material, [], [*first.tolist(), *second.tolist()]), ""
        return Data(experiment, material, experiment.splits(material)), ""
    except FacetuiError as error:
        return Data(experiment, material, []), str(error)


def _trained(state: State, job: Job, unsaved: bool = True) -> Steps:
    assert state.data
    job.title, setup = "training", state.setup
    if not state.data.splits and not setup.protocol.pairs:
        yield setting(held=Held(_trained_on_all(state, job), "all", unsaved=True), run=None)
        return
    result = state.data.experiment.run(setup.recipe, job.progress, job.epochs.append)
    is_whole = setup.protocol.test and not setup.protocol.strangers
    held = Held(result.model, "all" if is_whole else "split", unsaved=unsaved) if result.model else None
    run = _run_of(result, setup, state.tuned)
    yield from _kept(
        history.keep_run, run, lambda now: replace(now, data=state.data, held=held, run=run).with_run(run)
    )


def _trained_on_all(state: State, job: Job) -> Model:
    assert state.data
    recipe = state.setup.recipe
    loaded = _planned(state.data.experiment, state.setup).material(recipe, job.progress).parts[0][1]
    return train(Gallery.of(loaded.faces), recipe, loaded.cropped, job.progress)


def _take(state: State, held: Held, job: Job) -> Steps:
    setup = replace(state.setup, recipe=held.model.recipe)
    if state.external:
        yield setting(held=held)
        return
    yield setting(held=held, setup=setup, run=None)
    if state.data:
        yield from _tested(replace(state, setup=setup), held, job)


def _tested(state: State, held: Held, job: Job) -> Steps:
    assert state.data
    job.title, setup = "testing", replace(state.setup, recipe=held.model.recipe)
    try:
        result = state.data.experiment.check(held.model, job.progress).results[0]
    except FacetuiError as error:
        yield setting(run=None, problem=str(error))
        return
    assert result.rankings
    # Models that have enrolled different pictures meet different tests, and Compare goes by the protocol.
    protocol = f"a given model, on the {counted(len(result.rankings), 'picture')} that it has not enrolled"
    result = replace(result, label=_label(held), origin=result.origin._replace(protocol=protocol))
    run = _run_of(result, setup, state.tuned, held.file)
    yield from _kept(history.keep_run, run, lambda now: replace(now, run=run, problem="").with_run(run))


def _run_of(result: Evaluation, setup: Setup, tuned: bool, model_file: str | None = None) -> Run:
    """With everything slow worked out here, and not under a key press."""
    if tuned and TUNED not in result.notes:
        result = replace(result, notes=(*result.notes, TUNED))
    run = Run(result.label, setup, result.origin, result.figures, tuned, result, model_file)
    _ = run.worst, result.intervals, result.rankings and result.rankings.confusion
    return run


def _kept(keep: Callable[..., None], finished: Run | Swept, change: Change) -> Steps:
    """On disk before it is on screen."""
    try:
        keep(finished)
    except FacetuiError as error:
        yield Notice(str(error), "warning")
    yield change


def _label(held: Held) -> str:
    label = held.model.recipe.label
    if not held.is_given:
        return label
    return f"{Path(held.path).name} ({label})" if held.path else f"{label}, edited to {_contents(held.model)}"


def _contents(model: Model) -> str:
    return f"{people(len(model.gallery.people))}, {counted(len(model.gallery.faces), 'face')}"
