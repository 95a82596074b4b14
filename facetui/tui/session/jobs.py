"""The long work on a model and its results.

Each job runs in a thread, on the state at its start, and yields changes as it goes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import facetui
from facetui.api.datasets import Comparison, OpenDataset
from facetui.api.models import confirmed, with_thresholds
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.weights import MissingWeightsError
from facetui.engine.recognition.recipe import Recipe
from facetui.render.figures import counted, first_few, people
from facetui.tui.labels import short_method
from facetui.tui.session import history
from facetui.tui.session.counts import Counts
from facetui.tui.session.runner import Activity, ConfirmationNeeded, Job, Notice, Steps
from facetui.tui.session.state import (
    UNCONFIRMED,
    ActiveModel,
    Change,
    MadeFrom,
    ModelFile,
    Run,
    Setup,
    State,
    SweepRun,
    with_fields,
)

if TYPE_CHECKING:
    from facetui.engine.evaluation.result import Evaluation
    from facetui.engine.recognition.model import Model
    from facetui.render.document import Document

Edit = Callable[["Model", Job], "Model"]

_NAMES_SHOWN = 3

TUNED = "a threshold or recipe was chosen on these test pictures, which flatters the figures"


def train_and_test(state: State, job: Job, unsaved: bool = True) -> Steps:
    """With `unsaved` false, nobody is asked before the model is dropped."""
    job.activity, setup = Activity.TRAINING, state.setup
    data = _data_for(state, setup, job)
    if not data.splits and not setup.protocol.pairs:
        model = _train_on_all(state, job)
        yield with_fields(active=_activate(model, MadeFrom.DATASET, unsaved=True), run=None)
        return
    result = data.evaluate(job.progress, job.epochs.append)
    if result.model and state.model:
        result.model.files.update(state.model.files)  # see _train_on_all
    made_from = MadeFrom.DATASET if setup.protocol.test and not setup.protocol.strangers else MadeFrom.SPLIT
    active = _activate(result.model, made_from, unsaved=unsaved) if result.model else None
    run = run_of(result, setup, state.tuned)
    yield from _record(run, lambda now: replace(now, data=data, active=active, run=run).with_run(run))


def test_active_model(state: State, job: Job) -> Steps:
    """Test a loaded or edited model on the pictures that it has not enrolled."""
    assert state.data and state.active
    if state.is_unconfirmed:
        yield with_fields(run=None, problem=f"{UNCONFIRMED}.")
        return
    active = state.active
    job.activity, setup = Activity.TESTING, replace(state.setup, recipe=active.model.recipe)
    try:
        result = state.data.test(active.model, job.progress)
    except FacetuiError as error:
        yield with_fields(run=None, problem=str(error))
        if isinstance(error, MissingWeightsError):
            raise
        return
    assert result.rankings
    # Models that have enrolled different pictures meet different tests, and Compare goes by the protocol.
    protocol = f"a given model, on the {counted(len(result.rankings), 'picture')} that it has not enrolled"
    result = replace(result, label=_label(active), origin=result.origin._replace(protocol=protocol))
    run = run_of(result, setup, state.tuned, active.file)
    yield from _record(run, lambda now: replace(now, run=run, problem="").with_run(run))


def try_recipe(state: State, recipe: Recipe, job: Job) -> Steps:
    """Add a row to Compare, and leave the model as it is."""
    job.activity, job.detail = Activity.TRYING, short_method(recipe)
    setup = replace(state.setup, recipe=recipe)
    run = run_of(_data_for(state, setup, job).evaluate(job.progress), setup, state.tuned)
    yield from _record(run, lambda now: now if now.run and now.run.key == run.key else now.with_run(run))


def try_beside_embeddings(state: State, recipe: Recipe, job: Job) -> Steps:
    """As `try_recipe`, on the pictures that the open embeddings were made of."""
    job.activity, job.detail = Activity.TRYING, short_method(recipe)
    options = state.setup.protocol.to_json()
    options.update(method=recipe.method, seed=recipe.seed)
    tried, embedded = facetui.evaluate(
        state.setup.sources[0], progress=job.progress, notice=job.warn, **options
    ).results
    run = run_of(tried, replace(state.setup, recipe=recipe), False)
    yield lambda now: now.with_run(run)
    opened = next((each.result for each in state.runs if each.label == embedded.label), None)
    if opened is None or not Comparison([opened, embedded]).contests:
        again = run_of(embedded, replace(state.setup, recipe=recipe), False)
        yield Notice("Some pictures are copies or unreadable, so the embeddings were split again to match")
        yield lambda now: replace(now, run=again).with_run(again)


def adopt_threshold(state: State, option: str, threshold: float, job: Job) -> Steps:
    """`option` is one of the recipe's two thresholds. The distances stay, so nothing is trained again."""
    assert state.run and state.result and state.active
    setup = state.setup.with_option(option, threshold)
    model = with_thresholds(state.active.model, setup.recipe)
    made_from = MadeFrom.EDITS if state.active.is_given else state.active.made_from
    active = _activate(model, made_from, unsaved=True, last_file=state.active.last_file)
    result = replace(state.result, label=_label(active), recipe=setup.recipe, model=model)
    if option == "threshold":
        assert result.rankings
        result = replace(
            result, rankings=result.rankings.at_threshold(threshold, setup.recipe.traits.is_classifier)
        )
        yield Notice(f"Faces are now named up to {threshold:g}. Claims have their own threshold: press n.")
    else:
        result = replace(result, threshold=threshold)
        yield Notice(f"Claims are now accepted up to {threshold:g}. Naming has its own threshold: press n.")
    run = run_of(result, setup, True, active.file if active.is_given else None)
    yield from _record(
        run, lambda now: replace(now, setup=setup, active=active, run=run, tuned=True).with_run(run)
    )


def run_sweep(state: State, recipes: Sequence[Recipe], counts: Sequence[int], job: Job) -> Steps:
    setup = replace(state.setup, recipe=recipes[0])
    data = _data_for(state, setup, job)
    sweep_run = SweepRun(setup, data.sweep(recipes, counts, job.progress), Counts(probes=data.known_probes))
    yield from _record(sweep_run, with_fields(sweep_run=sweep_run))


def audit_data(state: State, job: Job) -> Steps:
    assert state.data
    yield with_fields(audit=state.data.audit(state.audit_recipe, job.progress))


def read_model(file: ModelFile) -> ActiveModel:
    model = facetui.load(file.path, file.method, provider=file.provider)
    return _activate(model, MadeFrom.FILE, path=file.path, last_file=file.path)


def load_model(state: State, path: str, job: Job) -> Steps:
    active = read_model(ModelFile(path, provider=state.setup.recipe.provider))
    yield from _switch_to(state, active, job)
    if active.model.recipe.is_unconfirmed:
        yield ConfirmationNeeded()


def confirm_model(state: State, job: Job) -> Steps:
    """The user has allowed the code that the loaded model names."""
    assert state.active
    model = confirmed(state.active.model, state.active.model.recipe.method, None)
    _ = model.space  # see _activate
    yield from _switch_to(state, replace(state.active, model=model), job)


def edit_model(state: State, edit: Edit, on_everything: bool, job: Job) -> Steps:
    """Enrol or forget."""
    assert state.model
    model = edit(_train_on_all(state, job) if on_everything else state.model, job)
    edited = _edited(state, model)
    yield Notice(f"The model now holds {_contents(model)}")
    yield from _switch_to(state, edited, job)


def set_thresholds(state: State, recipe: Recipe, job: Job) -> Steps:
    """Of a loaded or edited model, which training would not bring back."""
    assert state.model
    yield from _switch_to(state, _edited(state, with_thresholds(state.model, recipe)), job)


def save_model(state: State, path: str, on_everything: bool, job: Job) -> Steps:
    """The only place where the workbench writes a model."""
    model = _train_on_all(state, job) if on_everything else state.model
    assert model
    job.progress("Writing", 0, 1)
    written = facetui.save(model, path)
    if written is not model:
        yield from _take_merged(state, model, written, path, job)
        return

    def saved(now: State) -> State:
        if (active := now.active) is None:
            return now
        if active.model is model:
            active = replace(active, unsaved=False, path=path, last_file=path)
        elif active.path and Path(active.path).resolve() == Path(path).resolve():
            active = replace(active, unsaved=True, path=None)  # its file holds another model now
        if on_everything and active.model is state.model and not state.is_stale:
            active = replace(active, unsaved=False, last_file=path)
        return replace(now, active=active)

    yield saved
    yield Notice(f"Saved {path}: {_contents(model)}")


def export_report(state: State, in_view: Document, path: str, job: Job) -> Steps:
    """What the pane shows, and then every run on these splits."""
    from facetui.render.report import full_report
    from facetui.render.webpage import save_webpage

    runs: Document = []
    if results := [] if state.is_stale else list(map(state.as_shown, state.comparable)):
        skipped, doubts = (state.data.skipped, state.data.doubts) if state.data else ((), ())
        runs = full_report(Comparison(results, skipped, doubts))
    save_webpage(f"facetui: {' '.join(state.setup.sources)}", [*in_view, *runs], path)
    yield Notice(f"Saved {path}")


def run_of(result: Evaluation, setup: Setup, tuned: bool, model_file: str | None = None) -> Run:
    """With everything slow worked out here, and not under a key press."""
    if tuned and TUNED not in result.notes:
        result = replace(result, notes=(*result.notes, TUNED))
    run = Run(
        result.label, setup, result.origin, result.figures, tuned, result, model_file, Counts.of(result)
    )
    _ = run.worst, result.intervals
    for each in result, result.without_refusals:
        _ = each.rankings and each.rankings.confusion
    return run


def _activate(
    model: Model,
    made_from: MadeFrom,
    *,
    path: str | None = None,
    last_file: str | None = None,
    unsaved: bool = False,
) -> ActiveModel:
    _ = model.space  # it can take seconds to make, so a key press must never be the first to ask
    return ActiveModel(model, made_from, path, last_file, unsaved)


def _edited(state: State, model: Model) -> ActiveModel:
    assert state.active
    return _activate(model, MadeFrom.EDITS, last_file=state.active.last_file, unsaved=True)


def _data_for(state: State, setup: Setup, job: Job) -> OpenDataset:
    assert state.data
    return state.data.with_settings(setup.protocol, setup.recipe, job.progress)


def _train_on_all(state: State, job: Job) -> Model:
    """What training has to say is already in the Dataset and Model panes."""
    model = _data_for(state, state.setup, job).train(job.progress, notice=lambda message: None)
    # With the active model's record of its files, saving can tell what others have changed in them since.
    return replace(model, files=state.model.files) if state.model else model


def _take_merged(state: State, ours: Model, written: Model, path: str, job: Job) -> Steps:
    """The file held others' changes. A model that has become active meanwhile is left in place."""
    active = _activate(written, MadeFrom.FILE, path=path, last_file=path)

    def if_still_wanted(change: Change) -> Change:
        return lambda now: change(now) if now.model in (state.model, written) else now

    yield Notice(
        f"Saved {path}: {_contents(written)}. Changes made elsewhere were kept: {_changes(ours, written)}",
        "warning",
    )
    with suppress(MissingWeightsError):  # the file is written; only its test must wait
        for step in _switch_to(state, active, job):
            yield if_still_wanted(step) if callable(step) else step


def _changes(before: Model, after: Model) -> str:
    old, new = before.gallery.counts, after.gallery.counts
    groups = {
        "enrolled": [person for person in new if person not in old],
        "forgot": [person for person in old if person not in new],
        "other pictures of": [person for person in new if person in old and new[person] != old[person]],
    }
    changes = [f"{words} {first_few(names, _NAMES_SHOWN)}" for words, names in groups.items() if names]
    if before.recipe != after.recipe:
        changes.append("another threshold")
    return "; ".join(changes) or "the same people as here"


def _switch_to(state: State, active: ActiveModel, job: Job) -> Steps:
    if state.external:
        yield with_fields(active=active)
        return
    change = with_fields(active=active, setup=replace(state.setup, recipe=active.model.recipe), run=None)
    yield change
    if state.data:
        yield from test_active_model(change(state), job)


def _record(finished: Run | SweepRun, change: Change) -> Steps:
    """Write it to the history before it is shown."""
    try:
        history.save(finished)
    except FacetuiError as error:
        yield Notice(str(error), "warning")
    yield change


def _label(active: ActiveModel) -> str:
    label = active.model.recipe.label
    if not active.is_given:
        return label
    if active.path:
        return f"{Path(active.path).name} ({label})"
    return f"{label}, edited to {_contents(active.model)}"


def _contents(model: Model) -> str:
    counts = model.gallery.counts
    return f"{people(len(counts))}, {counted(sum(counts.values()), 'face')}"
