"""Runners on threads, and one more thread that builds the environment they will want next."""

import contextlib
import contextvars
import queue
import threading
import time
import traceback
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bugmatrix import backends, logs, subprocesses
from bugmatrix.cells import Cell
from bugmatrix.environment.lock_store import obtain_lock
from bugmatrix.errors import BadInput, Unavailable, explain
from bugmatrix.execution.executors.scheduler import Scheduler
from bugmatrix.runner.outcome_cache import get_cached
from bugmatrix.runner.runner import Job, Runner, build_ahead
from bugmatrix.verdict.outcome import Measurement, Untried

_GRACE = 5.0

# The number of the job, what it gave, and whether that came from the cache.
Answer = tuple[int, Measurement | Untried, bool]


class LocalExecutor:
    """This machine, as a Site. With `fresh`, it takes no outcome from the cache."""

    is_local = True

    def __init__(self, workers: int, fresh: bool) -> None:
        self.workers, self._fresh = workers, fresh
        self._agenda = Scheduler((), workers, {})
        self._guesses: list[Cell] = []
        self._prepared: set[str] = set()
        self._answers: queue.SimpleQueue[Answer | BadInput] = queue.SimpleQueue()
        self._changed, self._closed, self._has_answered = threading.Condition(), False, False
        self._threads: list[threading.Thread] = []

    def absent(self) -> dict[str, str]:
        return backends.absent()

    def get_cached(self, cell: Cell) -> Measurement | None:
        return None if self._fresh else get_cached(cell)

    def run_jobs(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Measurement | Untried]]:
        return ((jobs[number], seen) for number, seen, _ in self.measure(jobs))

    def measure(self, jobs: Sequence[Job], likely_next: Sequence[Cell] = ()) -> Iterator[Answer]:
        """Each job's answer, as it comes. Meanwhile the next environments are built."""
        units = {name: max(1, len(backend.units())) for name, backend in backends.ALL.items()}
        with self._changed:
            self._agenda = Scheduler(jobs, self.workers, units)
            self._guesses, self._prepared = list(likely_next), set()
            self._changed.notify_all()
        # Nothing can interrupt a download of rattler's, and it must not keep the process alive.
        for number in range(len(self._threads), min(self.workers, len(jobs)) + 1):
            task = self._work if number else self._build
            context = contextvars.copy_context()  # It holds the listener and the log file.
            self._threads.append(threading.Thread(target=context.run, args=[task], daemon=True))
            self._threads[-1].start()
        for _ in jobs:
            if isinstance(answer := self._answers.get(), BadInput):
                raise answer
            yield answer

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        deadline = time.monotonic() + _GRACE
        with subprocesses.ended():
            for thread in self._threads:
                thread.join(max(0, deadline - time.monotonic()))

    def _work(self) -> None:
        with contextlib.closing(Runner()) as runner:
            while taken := self._take(runner):
                number, job = taken
                try:
                    self._answers.put((number, *self._answer(job, runner)))
                except BadInput as error:
                    self._answers.put(error)
                except Exception as error:  # It costs its own cell, and not the whole run.
                    logs.write(str(job.cell), traceback.format_exc())
                    reason = f"bugmatrix failed with {type(error).__name__}; see {logs.path()}"
                    self._answers.put((number, Untried(reason), False))
                self._has_answered = True

    def _take(self, runner: Runner) -> tuple[int, Job] | None:
        def take() -> tuple[int, Job] | None:
            taken = None if self._closed else self._agenda.take(id(runner))
            if taken:
                self._changed.notify_all()
            return taken

        with self._changed:
            if taken := take():
                return taken
        runner.close()  # An idle worker must not keep an environment from being evicted.
        with self._changed:
            while not (taken := take()) and not self._closed:
                self._changed.wait()
        return taken

    def _answer(self, job: Job, runner: Runner) -> tuple[Measurement | Untried, bool]:
        cell = job.cell
        if not (self._fresh or job.to_confirm or cell.spec.is_local):
            try:
                # Only the lock tells whether another spec has led to the same environment.
                obtain_lock(cell.spec, cell.root)
            except Unavailable as error:
                return Untried.of(error), False
            except OSError as error:
                return Untried(f"the environment can't be resolved: {explain(error)}"), False
            if (known := get_cached(cell)) and known.has_runs(job.runs):
                return known, True
            job = replace(job, to_confirm=known)
        return runner.measure(job), False

    def _build(self) -> None:
        while True:
            with self._changed:
                while not (cell := self._next_to_build()) and not self._closed:
                    self._changed.wait()
                if self._closed or not cell:
                    return
                self._prepared.add(cell.spec.name)
            build_ahead(cell)

    def _next_to_build(self) -> Cell | None:
        """Not before the first verdict, which it would delay. A guess waits for every job."""
        if cell := self._agenda.upcoming():
            is_due = self._has_answered and cell.spec.name not in self._prepared
            return cell if is_due else None
        return self._guesses.pop(0) if self._guesses else None
