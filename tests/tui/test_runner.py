"""The job runner, with a queue in place of the app, so that each test decides what arrives when."""

import threading
from queue import Empty, SimpleQueue

import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.tui.session.runner import Activity, Lane, Notice, Session
from facetui.tui.session.state import State, with_fields

PATIENCE = 20  # seconds, after which a wait has failed


class Driver:
    """Stands in for the interface's thread."""

    def __init__(self):
        self.posted, self.notices, self.threads = SimpleQueue(), [], SimpleQueue()
        self.session = Session(State(fingerprint="first"), self.posted.put, lambda: None, self.notices.append)

    def start(self, work, lane=Lane.MODEL, target=None):
        """Start a job, and give its thread."""

        def watched(job):
            self.threads.put(threading.current_thread())
            return work(job)

        self.session.start(lane, Activity.TRAINING, watched, target)
        return self.threads.get(timeout=PATIENCE)

    def run(self, work, lane=Lane.MODEL, target=None):
        """Let a job run to its end. What it posted is still on its way."""
        join(self.start(work, lane, target))

    def deliver(self):
        while True:
            try:
                self.posted.get_nowait()()
            except Empty:
                return self.session.state.problem


def join(thread):
    thread.join(PATIENCE)
    assert not thread.is_alive()


def result(text, after=None):
    """A job whose result is `text`, once the event `after` is set."""

    def work(job):
        assert after is None or after.wait(PATIENCE)
        yield with_fields(problem=text)

    return work


@pytest.fixture
def driver():
    return Driver()


def test_a_result_lands_only_on_the_interfaces_thread(driver):
    driver.run(result("done"))
    assert driver.session.state.problem == "" and driver.session.job(Lane.MODEL)
    assert driver.deliver() == "done" and driver.session.jobs == []


def test_a_slow_job_does_not_overwrite_the_one_that_replaced_it(driver):
    go_on = threading.Event()
    slow = driver.start(result("stale", go_on))
    driver.run(result("fresh"))
    go_on.set()
    join(slow)
    assert driver.deliver() == "fresh"


def test_what_was_on_its_way_when_a_job_was_cancelled_is_dropped(driver):
    driver.run(lambda job: [with_fields(problem="late"), Notice("late")])
    driver.session.cancel(*driver.session.jobs)
    assert driver.session.jobs == []
    assert driver.deliver() == "" and driver.notices == []


def test_the_end_of_a_replaced_job_leaves_its_successor_running(driver):
    go_on = threading.Event()
    driver.run(result("stale"))
    successor = driver.start(result("fresh", go_on))
    assert driver.deliver() == "" and len(driver.session.jobs) == 1
    go_on.set()
    join(successor)
    assert driver.deliver() == "fresh"


@pytest.mark.parametrize("boundary", ["progress", "yield"])
def test_a_cancelled_job_stops_at_its_next_report_or_result(driver, boundary):
    go_on, written = threading.Event(), []

    def work(job):
        go_on.wait(PATIENCE)
        if boundary == "progress":
            job.progress("Writing", 0, 1)
        else:
            yield Notice("half way")
        written.append("file")

    thread = driver.start(work)
    driver.session.cancel(*driver.session.jobs)
    go_on.set()
    join(thread)
    driver.deliver()
    assert written == [] and driver.notices == []


@pytest.mark.parametrize("lane", [Lane.AUDIT, Lane.SWEEP, Lane.COMPARE])
@pytest.mark.parametrize(("fingerprint", "shown"), [("first", "found"), ("second", "")])
def test_findings_about_one_data_set_are_not_shown_for_the_next(driver, lane, fingerprint, shown):
    driver.run(result("found"), lane)
    driver.session.change(with_fields(fingerprint=fingerprint))
    assert driver.deliver() == shown


def test_opening_other_data_does_not_stop_a_file_being_written(driver):
    driver.run(lambda job: [Notice("Saved")], Lane.WRITE)
    driver.session.change(with_fields(fingerprint="second"))
    driver.deliver()
    assert driver.notices == [Notice("Saved")]


def test_jobs_in_other_lanes_or_with_other_targets_run_side_by_side(driver):
    for lane, target in [(Lane.WRITE, "a"), (Lane.WRITE, "b"), (Lane.AUDIT, "b")]:
        driver.run(lambda job: [Notice(job.target)], lane, target)
    driver.deliver()
    assert [notice.text for notice in driver.notices] == ["a", "b", "b"]


def test_a_change_made_meanwhile_is_kept(driver):
    driver.run(result("done"))
    driver.session.change(with_fields(tuned=True))
    assert driver.deliver() == "done" and driver.session.state.tuned


def test_a_pane_gets_only_its_latest_answer_and_may_change_the_state(driver):
    session, answers = driver.session, []

    def take(answer):
        answers.append(answer)
        session.change(with_fields(problem=answer))

    for answer in ("stale", "fresh"):
        session.fetch(Lane.DETECT, Activity.DETECTING, lambda job, answer=answer: answer, take)
    while session.jobs:
        driver.posted.get(timeout=PATIENCE)()
    assert answers == ["fresh"] and session.state.problem == "fresh"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (FacetuiError("no such file"), "no such file"),
        (MemoryError(), "out of memory"),
        (KeyError(3), "unexpected KeyError: 3"),
    ],
)
def test_a_failure_is_a_message_and_frees_the_lane(driver, error, message):
    def work(job):
        raise error

    driver.run(work)
    driver.deliver()
    [notice] = driver.notices
    assert notice.text.startswith(message) and notice.severity == "error" and driver.session.jobs == []


def test_closing_cancels_the_jobs_and_waits_for_them_to_tidy_up(driver):
    stop, tidied = threading.Event(), []

    def work(job):
        try:
            while not stop.wait(0.001):
                job.progress("Writing", 0, 1)
        finally:
            stop.wait(0.05)
            tidied.append(job.cancelled)
        return []

    driver.start(work)
    driver.session.close()
    tidied_by_then = tidied.copy()
    stop.set()
    assert tidied_by_then == [True]
