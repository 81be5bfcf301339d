"""Handing jobs to Dask, an environment at a time, and accounting for every one of them."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from bugmatrix import backends, logs
from bugmatrix.environment.lock_store import cache_lock, known_lock
from bugmatrix.errors import Unavailable
from bugmatrix.execution.executors.dask_client import Workers, workers_of
from bugmatrix.execution.executors.dask_task import Reply, WorkRequest, machine_name, make, work
from bugmatrix.runner.outcome_cache import put_cached
from bugmatrix.runner.runner import Job
from bugmatrix.verdict.outcome import Measurement, Untried

_PAUSE = 0.2
_TRIES = 3  # on as many workers, since a full disk or a busy device is one worker's trouble

_Answers = list[tuple[Job, Measurement | Untried]]


@dataclass
class _Task:
    jobs: list[Job]
    tried: tuple[str, ...] = ()
    allowed: list[str] | None = None  # The workers; any, if None.
    future: Any = None
    needs: dict[str, int] = field(default_factory=dict)
    could_run_at: float = field(default_factory=time.monotonic)

    def takers(self, workers: Workers) -> list[str]:
        return [
            address
            for address, has in workers.items()
            if all(has.get(name, 0) >= amount for name, amount in self.needs.items())
            and address in (self.allowed or workers)
            and address not in self.tried
        ]


class ClusterExecutor:
    """`patience` is how long cells wait while no worker could take them."""

    is_local = False

    def __init__(self, client: Any, patience: float) -> None:
        self._client, self._patience = client, patience
        self._workers: Workers | None = None

    def absent(self) -> dict[str, str]:
        return {
            name: f"no worker declares the resource {backend.resource}"
            for name, backend in backends.ALL.items()
            if backend.resource and not self._declared(backend.resource)
        }

    def run_jobs(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Measurement | Untried]]:
        groups: dict[object, list[Job]] = {}
        for job in jobs:
            key = (job.cell.spec.name, job.cell.root, *self._needs(job).items())
            groups.setdefault(key, []).append(job)
        tasks = [_Task(group) for group in groups.values()]
        try:
            while tasks:
                self._workers = workers = workers_of(self._client)
                answers: _Answers = []
                tasks = [left for task in tasks for left in self._advance(task, workers, answers)]
                yield from answers
                time.sleep(_PAUSE if tasks else 0)
        except Unavailable as error:
            yield from [(job, Untried(str(error))) for task in tasks for job in task.jobs]

    def _declared(self, resource: str) -> str | None:
        """The resource, as the workers spell it. A cluster may take a while to get its first."""
        if self._workers is None:
            deadline = time.monotonic() + self._patience
            while not (workers := workers_of(self._client)) and time.monotonic() < deadline:
                time.sleep(_PAUSE)
            self._workers = workers
        names = sorted(name for has in self._workers.values() for name in has if has[name] > 0)
        return next((name for name in names if name.upper() == resource), None)

    def _needs(self, job: Job) -> dict[str, int]:
        backend = backends.ALL[job.cell.backend]
        if backend.resource is None:
            return {}
        return {self._declared(backend.resource) or backend.resource: backend.share(job.cell.case)}

    def _advance(self, task: _Task, workers: Workers, answers: _Answers) -> list[_Task]:
        """What is left to wait for. The other jobs of the task are added to `answers`."""
        try:
            if task.future is None:
                self._submit(task)
            elif task.future.done():
                with contextlib.suppress(TimeoutError):  # Its worker has died with the result.
                    return self._collect(task, task.future.result(10), workers, answers)
        except Exception as error:  # Dask raises whatever the scheduler or the worker did.
            said = " ".join(str(error).split())[:300]
            return _give_up(task, f"the cluster failed it: {type(error).__name__}: {said}", answers)
        if task.takers(workers):
            task.could_run_at = time.monotonic()
        elif time.monotonic() - task.could_run_at > self._patience:
            needs = "".join(f" with {name}={amount}" for name, amount in task.needs.items())
            reason = f"the cluster had no worker{needs} to take it for {self._patience:g} s"
            return _give_up(task, reason, answers)
        return [task]

    def _submit(self, task: _Task) -> None:
        cell = task.jobs[0].cell
        wheels = {name: Path(path).read_bytes() for name, path in cell.spec.wheels.items()}
        parcel = WorkRequest(task.jobs, known_lock(cell.spec, cell.root), wheels)
        task.needs = self._needs(task.jobs[0])
        task.future = self._client.submit(
            work,
            make(),
            msgspec.json.encode(parcel),
            pure=False,
            resources=task.needs or None,
            workers=task.allowed,
        )

    def _collect(
        self, task: _Task, answer: bytes, workers: Workers, answers: _Answers
    ) -> list[_Task]:
        reply, first = msgspec.json.decode(answer, type=Reply), task.jobs[0].cell
        logs.write(f"{first.spec}, on {reply.worker}", reply.refusal or reply.log)
        if reply.lock and not known_lock(first.spec, first.root):
            cache_lock(first.spec, reply.lock)
        again = _Task([], (*task.tried, reply.worker), needs=task.needs)
        again.allowed = again.takers(workers)
        may_retry = again.allowed and (reply.refusal or len(again.tried) < _TRIES)
        refused = Untried(f"the worker {reply.worker} refused it: {reply.refusal}")
        for job in task.jobs:
            cell = job.cell
            seen = reply.measured.get(cell.id) or reply.untried.get(cell.id, refused)
            if may_retry and isinstance(seen, Untried) and not seen.impossible:
                again.jobs.append(job)
                continue
            # The cache holds the outcomes of this machine's hardware.
            is_as_here = reply.machine == machine_name() and not cell.needs_device
            if isinstance(seen, Measurement) and reply.lock and is_as_here:
                put_cached(cell, reply.lock, seen)
            answers.append((job, seen))
        return [again] if again.jobs else []


def _give_up(task: _Task, reason: str, answers: _Answers) -> list[_Task]:
    if task.future is not None:
        task.future.release()
    answers += [(job, Untried(reason)) for job in task.jobs]
    return []
