"""The jobs that open data, or split it another way."""

from dataclasses import replace

import facetui
from facetui.api.datasets import OpenDataset
from facetui.api.sources import has_embeddings, is_collection, is_dataset
from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session import collections, history, jobs
from facetui.tui.session.runner import Activity, ConfirmationNeeded, Job, Notice, Steps
from facetui.tui.session.state import (
    DEMO_PROTOCOL,
    SAMPLE,
    ModelFile,
    OpenCollection,
    Setup,
    State,
    with_fields,
)


def begin(state: State, model_file: ModelFile | None, job: Job) -> Steps:
    """Open what the command line named."""
    if model_file:
        active = jobs.read_model(model_file)
        change = with_fields(active=active, setup=replace(state.setup, recipe=active.model.recipe))
        state = change(state)
        yield change
    if state.setup.sources:
        yield from _open(state, state.setup, job)
    if state.is_unconfirmed:
        yield ConfirmationNeeded()


def open_path(state: State, path: str, job: Job) -> Steps:
    """Open other data by the same protocol, so that the figures compare; or say why that cannot be."""
    before = state.setup
    if before.sources == (path,):
        yield from _open(state, before, job)
        return
    setup = Setup((path,), state.suspended_protocol or before.protocol, before.recipe)
    notes = []
    if before.is_demo:
        setup = replace(setup, protocol=Protocol())
        notes.append(f"The sample's protocol ({DEMO_PROTOCOL}) is not carried over.")
    elif state.data and state.data.has_own_pairs:
        setup = replace(setup, protocol=state.suspended_protocol or Protocol())
    elif setup.sources == SAMPLE and not before.sources:
        setup = replace(setup, protocol=DEMO_PROTOCOL)
    if before.person or before.lower_is_alike:
        notes.append(f"Opened without {'--person' if before.person else '--lower-is-alike'}.")
    try:
        opened = _read_by_earlier_protocol(state, setup, job)
    except FacetuiError as error:
        if setup.protocol == Protocol():
            raise
        opened = _read(state, replace(setup, protocol=Protocol()), job)
        opened = replace(opened, suspended_protocol=setup.protocol)
        notes.append(f"The protocol ({setup.protocol}) cannot apply: {error}.")
    if notes and (opened.data or opened.has_embeddings) and not opened.given:
        notes.append(f"Now: {opened.setup.protocol}.")
    yield from _show(state, opened, job, " ".join(notes))


def change_protocol(state: State, protocol: Protocol, job: Job) -> Steps:
    setup = replace(state.setup, protocol=protocol)
    if state.data is None or protocol.test != state.setup.protocol.test:
        yield from _open(state, setup, job)
        return
    data = state.data.with_settings(protocol, _for_reading(setup.recipe), job.progress)
    if data.problem:
        raise FacetuiError(data.problem)

    def change(now: State) -> State:
        setup = replace(now.setup, protocol=protocol)
        return replace(now, setup=setup, data=data, problem="", suspended_protocol=None)

    yield change
    yield from _measure(change(state), job)


def change_person(state: State, pattern: str | None, job: Job) -> Steps:
    return _open(state, replace(state.setup, person=pattern), job)


def learn_collection(state: State, job: Job) -> Steps:
    """Read the open collection's named faces as a data set, and train."""
    yield from _show(state, _read_dataset(state, state.setup, state.collection, job), job)


def _open(state: State, setup: Setup, job: Job) -> Steps:
    job.activity = Activity.OPENING
    try:
        opened = _read(state, setup, job)
    except FacetuiError as error:
        if not state.fingerprint:
            yield with_fields(problem=str(error))
        raise
    yield from _show(state, opened, job)


def _read_by_earlier_protocol(state: State, setup: Setup, job: Job) -> State:
    """As `_read`, but it raises where a protocol that was chosen for other data does not suit these."""
    if setup.protocol.test and state.given:
        raise FacetuiError("the model is tested on the data that is opened")
    if setup.protocol.test and has_embeddings(setup.sources):
        raise FacetuiError("the test set may be another system's, so choose it again with p in Dataset")
    opened = _read(state, setup, job)
    if opened.problem and not opened.given and setup.protocol != Protocol():
        raise FacetuiError(opened.problem)
    return opened


def _read(state: State, setup: Setup, job: Job) -> State:
    """The state with `setup`'s sources open, and nothing trained yet. A given model stays."""
    plain_recipe = Recipe(seed=setup.recipe.seed)  # a threshold belongs to one system, the seed to the splits
    if setup.lower_is_alike or not is_dataset(setup.sources, setup.person):
        is_same_system = setup.sources == state.setup.sources and not state.given
        return _read_results(state, setup if is_same_system else replace(setup, recipe=plain_recipe), job)
    if state.given:
        setup = replace(setup, recipe=state.given.model.recipe)
    elif state.external:
        setup = replace(setup, recipe=plain_recipe)
    if not is_collection(setup.sources[0]):
        return _read_dataset(state, setup, None, job)
    collection = collections.read_collection(setup.sources[0], job)
    if not state.given:
        setup = replace(setup, recipe=collections.recipe_beside(collection, setup.recipe))
    # Most collections are opened to be labelled, so one is trained on only when that is asked for.
    if collection.review.named and (
        state.given or setup.protocol != Protocol() or (state.collection and state.data)
    ):
        return _read_dataset(state, setup, collection, job)
    return State(setup, collection=collection, active=state.given)


def _read_dataset(state: State, setup: Setup, collection: OpenCollection | None, job: Job) -> State:
    data = OpenDataset.of(
        setup.sources[0], setup.protocol, _for_reading(setup.recipe), setup.person, job.progress
    )
    setup = replace(setup, protocol=data.protocol)
    runs = history.load_runs(data.fingerprint, setup)
    return State(
        setup,
        data.fingerprint,
        data,
        collection,
        active=state.given,
        runs=runs,
        sweep_run=history.load_sweep(data.fingerprint, setup),
        tuned=any(run.tuned for run in runs),
        problem=data.problem,
    )


def _for_reading(recipe: Recipe) -> Recipe:
    """Pictures can be listed and split while the method may not yet run."""
    return Recipe(size=recipe.size, crop=recipe.crop, seed=recipe.seed) if recipe.is_unconfirmed else recipe


def _read_results(state: State, setup: Setup, job: Job) -> State:
    results = facetui.scores(
        setup.sources,
        lower_is_alike=setup.lower_is_alike,
        threshold=setup.recipe.threshold,
        seed=setup.recipe.seed,
        progress=job.progress,
        **setup.protocol.to_json(),
    ).results
    runs = tuple(jobs.run_of(result, setup, False) for result in results)
    return State(
        setup,
        runs[0].origin.fingerprint,
        external=True,
        has_embeddings=has_embeddings(setup.sources),
        active=state.given,
        run=runs[0],
        runs=runs,
    )


def _show(before: State, opened: State, job: Job, warning: str = "") -> Steps:
    def change(now: State) -> State:
        if opened.external or now.setup.recipe == before.setup.recipe:
            return opened
        return replace(opened, setup=replace(opened.setup, recipe=now.setup.recipe))  # edited meanwhile

    yield change
    if warning:
        yield Notice(warning, "warning")
    if opened.data is None or opened.wants_sorting:
        return
    recipe, is_demo = opened.setup.recipe, opened.setup.is_demo and not opened.given
    yield from _measure(opened, job, unsaved=not is_demo)
    if is_demo and recipe.method != "eigenfaces":
        yield from jobs.try_recipe(opened, Recipe(method="eigenfaces", seed=recipe.seed), job)


def _measure(state: State, job: Job, unsaved: bool = True) -> Steps:
    if state.given:
        return jobs.test_active_model(state, job)
    return jobs.train_and_test(state, job, unsaved)
