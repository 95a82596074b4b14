"""The jobs on a collection, and what its changes mean for the rest of the state."""

from dataclasses import replace
from typing import Any

import facetui
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.render.figures import counted, people
from facetui.tui.session.runner import Job, Notice, Steps
from facetui.tui.session.state import OpenCollection, Setup, State


def read_collection(path: str, job: Job) -> OpenCollection:
    labeller = facetui.label(path)
    return OpenCollection(labeller, labeller.review(job.progress))


def recipe_beside(collection: OpenCollection, recipe: Recipe) -> Recipe:
    """Its people are learnt by the method that sorted them, unless the user has chosen another."""
    own = collection.review.table.recipe
    if own is None or recipe.method != Recipe().method:
        return recipe
    return replace(own, seed=recipe.seed, provider=recipe.provider)


def with_labels(state: State, collection: OpenCollection) -> State:
    """What was learnt from other labels goes, so that no model can bring back a mistake or a person."""
    if state.collection and state.collection.has_same_names(collection):
        return replace(state, collection=collection)
    return State(state.setup, collection=collection, active=state.given)


def regroup(path: str, job: Job) -> Steps:
    """Read it afresh, with whatever other programs have done to it."""
    collection = read_collection(path, job)
    yield lambda now: with_labels(now, collection) if now.collection and now.collection.path == path else now


def scan(state: State, photos: str, path: str, options: dict[str, Any], job: Job) -> Steps:
    """Into a collection, which is then what is open."""
    done = facetui.scan(photos, path, progress=job.progress, notice=job.warn, **options)
    collection, setup = read_collection(path, job), state.setup
    if state.collection is None:
        recipe = setup.recipe if state.given else recipe_beside(collection, setup.recipe)
        setup = Setup((path,), Protocol(), recipe)
    yield lambda now: with_labels(replace(now, setup=setup), collection)
    yield Notice(f"{path} holds {counted(done.faces, 'face')}; {counted(done.added, 'photo')} added")


def export(path: str, target: str, as_crops: bool, job: Job) -> Steps:
    list_file, crops = (None, target) if as_crops else (target, None)
    done = facetui.export(path, list_file, crops=crops, progress=job.progress, notice=job.warn)
    yield Notice(f"Saved {target}: {counted(done.faces, 'face')} of {people(done.people)}")
