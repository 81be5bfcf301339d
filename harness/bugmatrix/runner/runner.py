"""Run jobs one after another, keeping an environment and its probe open between them."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from bugmatrix import backends, cache
from bugmatrix.cells import Cell
from bugmatrix.environment import build
from bugmatrix.environment.lock_store import known_lock
from bugmatrix.environment.provide import Environment, provide
from bugmatrix.environment.tools.git import Repository, Snapshot
from bugmatrix.errors import BadInput, Unavailable, explain
from bugmatrix.progress import notify
from bugmatrix.runner.baseline import against_baseline
from bugmatrix.runner.gauges import gauge_of
from bugmatrix.runner.job import Job, Observation
from bugmatrix.runner.open_environment import OpenEnvironment, Units
from bugmatrix.runner.process import Call
from bugmatrix.storage import locked
from bugmatrix.verdict.cost import Cost, Sample
from bugmatrix.verdict.describe import describe
from bugmatrix.verdict.outcome import Device, Measurement, Outcome, Untried

# In a fork of the probe; in a new process; or in one that has the machine to itself.
Mode = Literal["forked", "new", "alone"]


def export_from_git(snapshot: Snapshot, folder: Path) -> None:
    Repository(Path(snapshot.repository)).export(snapshot, folder)


class Runner:
    """Runs jobs in the calling thread. `export` writes the files of a commit into a folder."""

    def __init__(self, export: Callable[[Snapshot, Path], None] = export_from_git) -> None:
        self._environment = OpenEnvironment(export)

    def measure(self, job: Job) -> Observation:
        try:
            backend = backends.here(job.cell.backend)
            with machine(alone=False):
                environment = self._environment.open(job.cell)
            with backend.claim(job.cell.case) as units:
                return self._measure_undisturbed(job, environment, units)
        except Unavailable as error:
            return Untried.of(error)
        except OSError as error:
            return Untried(f"the case can't be started: {explain(error)}")

    def sample(self, cell: Cell, cost: Cost, number: int) -> Sample:
        """Measure one run in a new process, alone on the machine. Raise Unavailable if it fails."""
        try:
            with machine(alone=False):
                self._environment.open(cell)
            with backends.here(cell.backend).claim(cell.case) as units, machine(alone=True):
                return self._sample(cell, units, cost, "new", cell.case.entry, number)
        except OSError as error:
            raise Unavailable(f"the case can't be started: {explain(error)}") from None

    def close(self) -> None:
        self._environment.close()

    def _measure_undisturbed(self, job: Job, environment: Environment, units: Units) -> Measurement:
        """Measure a job, and again alone on the machine if its environment changed meanwhile.

        Any cell that shares the environment's files may have changed them.
        """
        changes_before = self._environment.changes

        def is_unchanged() -> bool:
            return not self._environment.check() and self._environment.changes == changes_before

        try:
            measurement = self._measure(job, environment, units, alone=False)
        except (Unavailable, OSError):
            if is_unchanged():
                raise
        else:
            if is_unchanged():
                return measurement
        return self._measure(job, environment, units, alone=True)

    def _measure(
        self, job: Job, environment: Environment, units: Units, alone: bool
    ) -> Measurement:
        cell, lock = job.cell, environment.lock
        measurement = Measurement(
            outcomes=(),
            workaround=None,
            versions=environment.versions,
            lock=lock.digest if lock and not cell.spec.is_local else None,
            notes=lock.notes if lock else (),
        )
        if environment.python is None:
            conflict = Outcome("conflict", message=str(lock and lock.conflict))
            return replace(measurement, outcomes=(conflict,))
        if job.to_confirm:
            measurement = replace(job.to_confirm, notes=measurement.notes)
        else:
            mode: Mode = "alone" if alone else "forked"
            outcomes, device = self._observe_case(job, units, 0, mode)
            workaround = self._run_workaround(job, units, mode, outcomes[0])
            measurement = replace(
                measurement, outcomes=outcomes, device=device, workaround=workaround
            )
        while not job.is_satisfied_by(measurement):
            # Each repeat has another hash seed, or a bug that depends on it would look steady.
            seed = len(measurement.outcomes)
            more, _ = self._observe_case(job, units, seed, "alone" if alone else "new")
            measurement = replace(measurement, outcomes=measurement.outcomes + more)
        return measurement

    def _observe_case(
        self, job: Job, units: Units, seed: int, mode: Mode
    ) -> tuple[tuple[Outcome, ...], Device | None]:
        """Run the case's own function. If its symptom is a cost, a pass is then measured."""
        cell, case = job.cell, job.cell.case
        call = Call(case.entry, seed, gauge="output" if case.keeps_output else None)
        outcomes, device = self._observe(job, units, call, mode)
        if not (case.symptom and case.symptom.cost):
            return outcomes, device
        if not outcomes[0].passed:
            return tuple(each for each in outcomes if not each.passed), device
        sample = functools.partial(self._sample, cell, units, case.symptom.cost, mode)
        with machine(alone=True):
            return (against_baseline(case, sample),), device

    def _sample(
        self, cell: Cell, units: Units, cost: Cost, mode: Mode, entry: str, number: int
    ) -> Sample:
        # Another seed would need another probe to fork from.
        seed = 0 if mode == "forked" else number
        call = Call(entry, seed, skips_teardown=True, gauge=gauge_of(cell.case, cost))
        outcome, _ = self._run(cell, units, call, mode)
        if outcome.sample:
            return outcome.sample
        what = f"{entry}()" if entry in ("baseline", "reproduce", "computation") else "it"
        is_lasting = outcome.kind == "exception" and number == 0
        reason = f"{what} fails when it is measured: {describe(outcome)}"
        raise Unavailable(reason, impossible=is_lasting)

    def _run_workaround(self, job: Job, units: Units, mode: Mode, own: Outcome) -> Outcome | None:
        if not job.cell.case.has_workaround:
            return None
        # It is only a control, and a shutdown can only give a crash, a hang or an exit status.
        call = Call("workaround", skips_teardown=own.kind in ("pass", "exception", "cost"))
        try:
            outcomes, _ = self._observe(job, units, call, mode)
        except Unavailable as error:
            if error.impossible and job.cell.backend != backends.DEFAULT:
                return None  # The backend can try the case, but not its workaround.
            raise
        return outcomes[0].as_control

    def _observe(
        self, job: Job, units: Units, call: Call, mode: Mode
    ) -> tuple[tuple[Outcome, ...], Device | None]:
        """Run a call once, or after a time-out until it times out again, alone on the machine.

        A single time-out may only show that the machine is busy.
        """
        with machine(alone=mode == "alone"):
            first, device = self._run(job.cell, units, call, mode)
        if first.kind != "timeout":
            return (first,), device
        outcomes = [first]
        with machine(alone=True):
            for retry in range(job.timeout_retries):
                again = replace(call, hash_seed=call.hash_seed + retry)
                outcomes.append(self._run(job.cell, units, again, "alone")[0])
                if outcomes[-1].kind == "timeout":
                    return tuple(outcomes), device
        name = "workaround()" if call.entry == "workaround" else "it"
        raise Unavailable(f"{name} timed out once, and not when it ran alone")

    def _run(
        self, cell: Cell, units: Units, call: Call, mode: Mode
    ) -> tuple[Outcome, Device | None]:
        if mode != "alone":
            return self._environment.run(cell, units, call, forked=mode == "forked")
        # It begins in an intact environment, so whatever changes is the case's own doing.
        self._environment.check()
        try:
            return self._environment.run(cell, units, call, forked=False)
        finally:
            if change := self._environment.check():
                notify(f"{cell} writes into its environment, at {change}")


def build_ahead(cell: Cell) -> None:
    """Build the environment of a cell. The runner will meet any failure again, and report it."""
    with contextlib.suppress(Unavailable, BadInput, OSError):
        if not is_built(cell):
            with machine(alone=False), provide(cell.spec, cell.root):
                pass


def is_built(cell: Cell) -> bool:
    """Return whether a cell can run with nothing to install."""
    lock = known_lock(cell.spec, cell.root)
    if cell.spec.interpreter or (lock and lock.conflict):
        return True
    return bool(lock and build.is_built(build.environment_folder(lock)))


@contextlib.contextmanager
def machine(*, alone: bool) -> Iterator[None]:
    """Share the machine with the other workers for a block, or have it alone."""
    with contextlib.ExitStack() as stack:
        # Whoever waits to be alone holds the outer mutex, so that others can't keep overtaking.
        with locked(cache.mutex("machine-door")):
            stack.enter_context(locked(cache.mutex("machine"), shared=not alone))
        yield
