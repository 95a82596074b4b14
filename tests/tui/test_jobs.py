"""A job's changes are applied to a state that the user may have changed since the job began."""

from dataclasses import replace

import pytest

from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session import jobs, opening
from facetui.tui.session.runner import Activity, Job, Lane, Notice
from facetui.tui.session.state import Setup, State

RECIPE = Recipe(method="ssd", size="8x8", crop="never")


def applied(now, work, *arguments):
    for step in work(*arguments, Job(Lane.MODEL, Activity.OPENING)):
        if not isinstance(step, Notice):
            now = step(now)
    return now


@pytest.fixture
def state(sample_folder):
    empty = State(Setup((str(sample_folder()),), recipe=RECIPE))
    return applied(empty, opening.begin, empty, None)


@pytest.mark.parametrize("job", ["open", "split", "train"])
def test_a_recipe_edited_meanwhile_is_kept_and_the_result_is_out_of_date(state, job):
    work, *arguments = {
        "open": (opening.open_path, state, state.setup.sources[0]),
        "split": (opening.change_protocol, state, Protocol(folds=2)),
        "train": (jobs.train_and_test, state),
    }[job]
    edited = replace(state, setup=state.setup.with_option("size", "12x12"))
    after = applied(edited, work, *arguments)
    assert after.run is not state.run and after.run.setup.recipe == RECIPE
    assert after.setup.recipe == edited.setup.recipe and after.is_stale


@pytest.mark.parametrize("on_everything", [False, True])
def test_a_model_that_arrived_during_a_save_is_still_unsaved(state, on_everything):
    retrained = applied(state, jobs.train_and_test, state)
    assert applied(retrained, jobs.save_model, state, "faces.model", on_everything).active.unsaved
    assert not applied(state, jobs.save_model, state, "faces.model", on_everything).active.unsaved
