"""The session: the state, and the threads that work on it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from time import monotonic
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from facetui.engine.core.errors import FacetuiError
from facetui.tui.session.state import Change, State

if TYPE_CHECKING:
    from facetui.engine.recognition.methods.base import Epoch

Answer = TypeVar("Answer")

MODEL = "model"
"""The lane of the jobs that open data or replace the model."""

_TICK = 0.1  # seconds between reports of progress
_GRACE = 3  # seconds that a job has to finish its file when the session ends


Severity = Literal["information", "warning", "error"]


class Notice(NamedTuple):
    text: str
    severity: Severity = "information"


class CancelledError(Exception):
    """Raised inside a job, at its next report of progress."""


@dataclass(eq=False)
class Job:
    """A piece of work, as its thread and the status line both see it."""

    title: str
    on_tick: Callable[[], object] = lambda: None
    stage: str = ""
    share: float = 0
    epochs: "list[Epoch]" = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cancelled: bool = False
    _next_tick: float = 0

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.stage, self.share = stage, done / max(total, 1)
        if monotonic() >= self._next_tick:
            self._next_tick = monotonic() + _TICK
            self.on_tick()

    def warn(self, message: str) -> None:
        self.warnings.append(message)


Work = Callable[[Job], Iterable[Change | Notice]]


class Session:
    """Only the interface's thread touches it. Jobs reach that thread through `post`."""

    def __init__(
        self,
        state: State,
        post: Callable[[Callable[[], None]], object],
        on_change: Callable[[], None],
        on_notice: Callable[[Notice], None],
    ) -> None:
        self.state = state
        self.jobs: dict[str, Job] = {}
        self._post, self._on_change, self._on_notice = post, on_change, on_notice
        self._threads: list[Thread] = []

    @property
    def is_editing(self) -> bool:
        """Whether an edit of the model is under way, which another job in its lane would silently end."""
        return MODEL in self.jobs and self.jobs[MODEL].title in ("enrolling", "forgetting")

    def change(self, change: Change) -> None:
        before, self.state = self.state, change(self.state)
        if self.state.fingerprint != before.fingerprint:  # what they find would be about other data
            self.cancel(*(lane for lane in self.jobs if lane.startswith(("audit", "sweep", "try"))))
        self._on_change()

    def start(self, lane: str, title: str, work: Work) -> None:
        """Run `work` in a thread, in place of the lane's last job, and apply what it yields."""
        self.cancel(lane)
        job = self.jobs[lane] = Job(title, partial(self._post, self._on_change))
        thread = Thread(target=self._run, args=(lane, job, work), daemon=True)
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        thread.start()
        self._on_change()

    def fetch(
        self, lane: str, title: str, work: Callable[[Job], Answer], then: Callable[[Answer], None]
    ) -> None:
        """As `start`, for an answer that belongs to one pane and not to the state."""

        def deliver(answer: Answer, state: State) -> State:
            then(answer)
            return self.state

        self.start(lane, title, lambda job: [partial(deliver, work(job))])

    def cancel(self, *lanes: str) -> None:
        for lane in lanes:
            if job := self.jobs.pop(lane, None):
                job.cancelled = True

    def close(self) -> None:
        self.cancel(*self.jobs)
        deadline = monotonic() + _GRACE
        for thread in self._threads:
            thread.join(max(deadline - monotonic(), 0))

    def _run(self, lane: str, job: Job, work: Work) -> None:
        try:
            for item in work(job):
                self._post(partial(self._receive, job, item))
                if job.cancelled:
                    return
            if job.warnings:
                more = f" (and {len(job.warnings) - 1:,} more warnings)" * bool(job.warnings[1:])
                self._post(partial(self._receive, job, Notice(job.warnings[0] + more, "warning")))
        except CancelledError:
            return
        except Exception as error:  # whatever went wrong, the session and its model must live on
            self._post(partial(self._receive, job, Notice(_explained(error), "error")))
        self._post(partial(self._finish, lane, job))

    def _receive(self, job: Job, item: Change | Notice) -> None:
        if job.cancelled:
            return
        if isinstance(item, Notice):
            self._on_notice(item)
        else:
            self.change(item)

    def _finish(self, lane: str, job: Job) -> None:
        if self.jobs.get(lane) is job:
            del self.jobs[lane]
            self._on_change()


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; use a smaller size, or fewer pictures"
    return str(error) if isinstance(error, FacetuiError) else f"unexpected {type(error).__name__}: {error}"
