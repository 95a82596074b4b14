"""The session: the state, and the threads that work on it."""

from collections.abc import Callable, Iterable
from contextvars import Context
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from facetui.engine.core import weights
from facetui.engine.core.errors import FacetuiError
from facetui.tui.session.state import Change, State

if TYPE_CHECKING:
    from facetui.engine.recognition.projections.base import Epoch

Answer = TypeVar("Answer")

_TICK = 0.1  # seconds between reports of progress
_GRACE = 3  # seconds that a job has to finish its file when the session ends


class Lane(Enum):
    """What a job's result is for. A new job cancels the one in its lane that has the same target."""

    MODEL = auto()  # opens data, or replaces the model
    AUDIT = auto()
    SWEEP = auto()
    STUDY = auto()
    COMPARE = auto()  # its target is the recipe
    WRITE = auto()  # its target is the path
    PEOPLE = auto()
    DETECT = auto()
    DRAW = auto()
    EXPLAIN = auto()
    RECOGNIZE = auto()
    MORPH_END = auto()  # its target is the end


_ABOUT_THE_DATA = (Lane.AUDIT, Lane.SWEEP, Lane.STUDY, Lane.COMPARE)


class Activity(Enum):
    """What a job is doing. Each value is its word in the status line."""

    ADOPTING = "adopting"
    AUDITING = "auditing"
    DETECTING = "detecting"
    DOWNLOADING = "downloading"
    DRAWING = "drawing"
    ENROLLING = "enrolling"
    EXPLAINING = "explaining"
    EXPORTING = "exporting"
    FORGETTING = "forgetting"
    GROUPING = "grouping"
    LOADING = "loading"
    MEASURING = "measuring"
    OPENING = "opening"
    READING = "reading"
    RECOGNISING = "recognising"
    SAVING = "saving"
    SCANNING = "scanning"
    SPLITTING = "splitting"
    SWEEPING = "sweeping"
    TESTING = "testing"
    TRAINING = "training"
    TRYING = "trying"


Severity = Literal["information", "warning", "error"]


class Notice(NamedTuple):
    text: str
    severity: Severity = "information"


class CancelledError(Exception):
    """Raised inside a job, at its next report of progress."""


@dataclass(eq=False)
class Job:
    """A piece of work, as its thread and the status line both see it."""

    lane: Lane
    activity: Activity
    target: object = None
    on_tick: Callable[[], object] = lambda: None
    detail: str = ""  # follows the activity in the title
    stage: str = ""
    share: float = 0
    epochs: "list[Epoch]" = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cancelled: bool = False
    _next_tick: float = 0

    @property
    def title(self) -> str:
        return f"{self.activity.value} {self.detail}".rstrip()

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.stage, self.share = stage, done / max(total, 1)
        if monotonic() >= self._next_tick:
            self._next_tick = monotonic() + _TICK
            self.on_tick()

    def warn(self, message: str) -> None:
        self.warnings.append(message)


class ConfirmationNeeded:
    """The model that was loaded names code, which only the user can allow to run."""


class DownloadNeeded(NamedTuple):
    """A job has ended for want of weights. `Session.download_and_retry` takes it up again."""

    error: weights.MissingWeightsError
    job: Job
    activity: Activity  # that it began with
    work: "Work"


Request = ConfirmationNeeded | DownloadNeeded
Step = Change | Notice | Request
Steps = Iterable[Step]
Work = Callable[[Job], Steps]


class Session:
    """Only the interface's thread touches it. Jobs reach that thread through `post`."""

    def __init__(
        self,
        state: State,
        post: Callable[[Callable[[], None]], object],
        on_change: Callable[[], None],
        on_notice: Callable[[Notice], None],
        on_request: Callable[[Request], object] = lambda request: None,
    ) -> None:
        self.state = state
        self.jobs: list[Job] = []  # the oldest first
        self._post, self._on_change, self._on_notice = post, on_change, on_notice
        self._on_request = on_request
        self.context = Context()  # each job runs in a copy of it
        self._threads: list[Thread] = []

    def job(self, lane: Lane) -> Job | None:
        return next((job for job in self.jobs if job.lane is lane), None)

    def is_busy(self, *activities: Activity) -> bool:
        return any(job.activity in activities for job in self.jobs)

    @property
    def is_editing(self) -> bool:
        """Whether an edit of the model is under way, which another job in its lane would silently end."""
        return self.is_busy(Activity.ENROLLING, Activity.FORGETTING)

    def change(self, change: Change) -> None:
        before, self.state = self.state, change(self.state)
        if self.state.fingerprint != before.fingerprint:
            self.cancel(*(job for job in self.jobs if job.lane in _ABOUT_THE_DATA))
        self._on_change()

    def start(self, lane: Lane, activity: Activity, work: Work, target: object = None) -> None:
        """Run `work` in a thread, and apply what it yields."""
        self.cancel(*(job for job in self.jobs if job.lane is lane and job.target == target))
        job = Job(lane, activity, target, partial(self._post, self._on_change))
        self.jobs.append(job)
        thread = Thread(target=self.context.copy().run, args=(self._run, job, work), daemon=True)
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        thread.start()
        self._on_change()

    def fetch(
        self,
        lane: Lane,
        activity: Activity,
        work: Callable[[Job], Answer],
        then: Callable[[Answer], None],
        target: object = None,
    ) -> None:
        """As `start`, for an answer that belongs to one pane and not to the state."""

        def deliver(answer: Answer, state: State) -> State:
            then(answer)
            return self.state  # which `then` may have changed

        self.start(lane, activity, lambda job: [partial(deliver, work(job))], target)

    def download_and_retry(self, request: DownloadNeeded, files: list[weights.HubFile]) -> None:
        def work(job: Job) -> Steps:
            job.activity = Activity.DOWNLOADING
            weights.download(files, job.progress)
            job.activity = request.activity
            job.progress("", 0, 1)
            return request.work(job)

        self.start(request.job.lane, request.activity, work, request.job.target)

    def cancel(self, *jobs: Job) -> None:
        for job in jobs:
            job.cancelled = True
        self.jobs = [job for job in self.jobs if not job.cancelled]

    def close(self) -> None:
        self.cancel(*self.jobs)
        deadline = monotonic() + _GRACE
        for thread in self._threads:
            thread.join(max(deadline - monotonic(), 0))

    def _run(self, job: Job, work: Work) -> None:
        activity = job.activity
        try:
            for item in work(job):
                self._post(partial(self._receive, job, item))
                if job.cancelled:
                    return
            if job.warnings:
                self._post(partial(self._receive, job, Notice(_summary(job.warnings), "warning")))
        except CancelledError:
            return
        except weights.MissingWeightsError as error:
            self._post(partial(self._receive, job, DownloadNeeded(error, job, activity, work)))
        except Exception as error:  # whatever went wrong, the session and its model must live on
            self._post(partial(self._receive, job, Notice(_message(error), "error")))
        self._post(partial(self._finish, job))

    def _receive(self, job: Job, item: Step) -> None:
        if job.cancelled:  # perhaps while this was on its way
            return
        if isinstance(item, Notice):
            self._on_notice(item)
        elif isinstance(item, Request):
            self._on_request(item)
        else:
            self.change(item)

    def _finish(self, job: Job) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            self._on_change()


def _summary(warnings: list[str]) -> str:
    first, *others = dict.fromkeys(warnings)
    return f"{first} (and {len(others):,} more warnings)" if others else first


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; use a smaller size, or fewer pictures"
    return str(error) if isinstance(error, FacetuiError) else f"unexpected {type(error).__name__}: {error}"
