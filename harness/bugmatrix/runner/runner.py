"""Measuring cells, one after another, keeping an environment and its probe open between them."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bugmatrix import backends, cache
from bugmatrix.cells import Cell
from bugmatrix.environment import build
from bugmatrix.environment.lock_store import known_lock
from bugmatrix.environment.provide import Environment, provide
from bugmatrix.errors import BadInput, Unavailable, explain
from bugmatrix.progress import notify
from bugmatrix.runner.open_environment import OpenEnvironment, Units
from bugmatrix.runner.outcome_cache import put_cached
from bugmatrix.runner.process import Call
from bugmatrix.storage import locked
from bugmatrix.verdict.agreement import is_among
from bugmatrix.verdict.judge import distinct
from bugmatrix.verdict.outcome import Device, Measurement, Outcome, Untried

# A bug that shows in one run of five gets through this many less than once in 250.
FLAKY_RUNS = 25

# In a fork of the probe; in a new process; or in one that has the machine to itself.
Manner = Literal["forked", "new", "alone"]


class Job(Struct, frozen=True):
    cell: Cell
    expected: tuple[Outcome, ...] = ()  # in the record, if any
    to_confirm: Measurement | None = None  # measured already, and only to be repeated
    runs: int = 1  # the least number of outcomes, with those to confirm
    timeout_retries: int = 1  # how many runs, alone on the machine, a time-out gets to come back in
    runs_if_contradicted: int = 2  # the number of outcomes, where the first contradicts the record

    def is_contradicted_by(self, outcomes: tuple[Outcome, ...]) -> bool:
        seen = distinct(self.cell.case.symptom, outcomes)
        return bool(self.expected) and not all(is_among(each, self.expected) for each in seen)


class Runner:
    def __init__(self) -> None:
        self._workplace = OpenEnvironment()

    def measure(self, job: Job) -> Measurement | Untried:
        try:
            backend = backends.here(job.cell.backend)
            with machine(alone=False):
                environment = self._workplace.open(job.cell)
            with backend.claim(job.cell.case) as units:
                measurement = self._undisturbed(job, environment, units)
        except Unavailable as error:
            return Untried.of(error)
        except OSError as error:
            return Untried(f"the case can't be started: {explain(error)}")
        if environment.lock and not job.cell.spec.is_local:
            put_cached(job.cell, environment.lock, measurement)
        return measurement

    def close(self) -> None:
        self._workplace.close()

    def _undisturbed(self, job: Job, environment: Environment, units: Units) -> Measurement:
        """If the environment changes meanwhile, any cell that shares its files may have done it."""
        before = self._workplace.changes

        def is_as_it_was() -> bool:
            return not self._workplace.check() and self._workplace.changes == before

        try:
            measurement = self._measure(job, environment, units, alone=False)
        except (Unavailable, OSError):
            if is_as_it_was():
                raise
        else:
            if is_as_it_was():
                return measurement
        return self._measure(job, environment, units, alone=True)

    def _measure(
        self, job: Job, environment: Environment, units: Units, alone: bool
    ) -> Measurement:
        cell, lock = job.cell, environment.lock
        seen = Measurement(
            outcomes=(),
            workaround=None,
            versions=environment.versions,
            lock=lock.digest if lock and not cell.spec.is_local else None,
            notes=lock.notes if lock else (),
        )
        if environment.python is None:
            conflict = Outcome("conflict", message=str(lock and lock.conflict))
            return replace(seen, outcomes=(conflict,))
        first: Manner = "alone" if alone else "forked"
        if known := job.to_confirm:
            seen = replace(known, notes=seen.notes)
        else:
            outcomes, device = self._observe(job, units, Call(cell.case.entry), first)
            seen = replace(seen, outcomes=outcomes, device=device)
            seen = replace(seen, workaround=self._workaround(job, units, first, outcomes[0]))
        runs = max(
            job.runs, job.runs_if_contradicted if job.is_contradicted_by(seen.outcomes) else 1
        )
        while not seen.has_runs(runs):
            # Each repeat has another hash seed, or a bug that depends on it would look steady.
            again: Manner = "alone" if alone else "new"
            more, _ = self._observe(job, units, Call(cell.case.entry, len(seen.outcomes)), again)
            seen = replace(seen, outcomes=seen.outcomes + more)
        return seen

    def _workaround(self, job: Job, units: Units, manner: Manner, own: Outcome) -> Outcome | None:
        if not job.cell.case.has_workaround:
            return None
        # It is a control, and destructors can only give a crash, a hang or an exit status.
        call = Call("workaround", skips_teardown=own.kind in ("pass", "exception"))
        try:
            outcomes, _ = self._observe(job, units, call, manner)
        except Unavailable as error:
            if error.impossible and job.cell.backend != "cpu":
                return None  # The backend can try the case, and has no means to try this.
            raise
        return outcomes[0].as_control

    def _observe(
        self, job: Job, units: Units, call: Call, manner: Manner
    ) -> tuple[tuple[Outcome, ...], Device | None]:
        """One outcome. A time-out may only show that the machine is busy, so it takes a second."""
        with machine(alone=manner == "alone"):
            first, device = self._run(job.cell, units, call, manner)
        outcomes = [first]
        if first.kind != "timeout":
            return (first,), device
        with machine(alone=True):
            for chance in range(job.timeout_retries):
                again = replace(call, hash_seed=call.hash_seed + chance)
                outcomes.append(self._run(job.cell, units, again, "alone")[0])
                if outcomes[-1].kind == "timeout":
                    return tuple(outcomes), device
        name = "workaround()" if call.entry == "workaround" else "it"
        raise Unavailable(f"{name} timed out once, and not when it ran alone")

    def _run(
        self, cell: Cell, units: Units, call: Call, manner: Manner
    ) -> tuple[Outcome, Device | None]:
        if manner != "alone":
            return self._workplace.run(cell, units, call, forked=manner == "forked")
        # It begins in a sound environment, so whatever changes is the case's own doing.
        self._workplace.check()
        try:
            return self._workplace.run(cell, units, call, forked=False)
        finally:
            if change := self._workplace.check():
                notify(f"{cell} writes into its environment, at {change}")


def build_ahead(cell: Cell) -> None:
    # The runner will meet the same failure, and report it.
    with contextlib.suppress(Unavailable, BadInput, OSError):
        if not is_built(cell):
            with machine(alone=False), provide(cell.spec, cell.root):
                pass


def is_built(cell: Cell) -> bool:
    lock = known_lock(cell.spec, cell.root)
    if cell.spec.interpreter or (lock and lock.conflict):
        return True
    return bool(lock and build.is_built(build.environment_folder(lock)))


@contextlib.contextmanager
def machine(*, alone: bool) -> Iterator[None]:
    """Share the machine with the other workers, or have it to ourselves."""
    with contextlib.ExitStack() as stack:
        # Whoever waits to be alone holds the door, so that others can't keep slipping past.
        with locked(cache.mutex("machine-door")):
            stack.enter_context(locked(cache.mutex("machine"), shared=not alone))
        yield
