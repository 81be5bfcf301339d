"""Measuring cells, one after another, keeping an environment and its probe open between them."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from bugmatrix import backends, cache, children
from bugmatrix.cells import Cell
from bugmatrix.environment import build
from bugmatrix.environment.git import Repository, Snapshot
from bugmatrix.environment.locks import known_lock
from bugmatrix.environment.provide import Environment, provide
from bugmatrix.errors import BadInput, Unavailable, explain
from bugmatrix.run.outcome_cache import remember
from bugmatrix.run.probes import Place, Probes
from bugmatrix.storage import locked
from bugmatrix.verdict.judge import distinct
from bugmatrix.verdict.outcome import Device, Measurement, Outcome, Untried

# A bug that shows in one run of five gets through this many less than once in 250.
RAISED_RUNS = 25


class Job(Struct, frozen=True):
    cell: Cell
    expected: frozenset[tuple[str, ...]] = frozenset()  # the signatures in the record, if any
    to_confirm: Measurement | None = None  # measured already, and only to be repeated
    runs: int = 1  # the least number of outcomes, with those to confirm
    chances: int = 1  # how many runs, alone on the machine, a time-out gets to come back in
    doubt: int = 2  # the number of outcomes, where the first contradicts the record

    def is_contradicted_by(self, outcomes: tuple[Outcome, ...]) -> bool:
        seen = {each.signature for each in distinct(self.cell.case.symptom, outcomes)}
        return bool(self.expected) and not seen <= self.expected


class Runner:
    def __init__(self, log: Path, tell: Callable[[str], None] = lambda _: None) -> None:
        self._log, self._tell = log, tell
        self._stack = contextlib.ExitStack()
        self._open: tuple[object, Environment | Unavailable] | None = None
        self._probes = Probes(log, tell)
        self._overlay: dict[str, str] = {}

    def measure(self, job: Job) -> Measurement | Untried:
        try:
            backend = backends.here(job.cell.backend)
            with machine(alone=False):
                environment = self._environment(job.cell)
            with backend.claim(job.cell.case) as own:
                measurement = self._measure(job, environment, own)
        except Unavailable as error:
            return Untried(str(error), error.impossible)
        except OSError as error:
            return Untried(f"the case can't be started: {explain(error)}")
        if environment.lock and not job.cell.spec.is_local:
            remember(job.cell, environment.lock, measurement)
        return measurement

    def close(self) -> None:
        self._probes.close()
        self._stack.close()
        self._open = None

    def _environment(self, cell: Cell) -> Environment:
        """A failure is kept too, so that each cell of the environment doesn't wait for its own."""
        key = (cell.spec.name, cell.root, cell.snapshot)
        if not self._open or self._open[0] != key:
            self.close()
            try:
                opening = provide(cell.spec, cell.root, self._log, self._tell)
                environment = self._stack.enter_context(opening)
                self._overlay = self._unpack(cell.snapshot) if cell.snapshot else {}
                self._open = (key, environment)
            except Unavailable as error:
                self._open = (key, error)
        if isinstance(self._open[1], Unavailable):
            raise self._open[1]
        return self._open[1]

    def _unpack(self, snapshot: Snapshot) -> dict[str, str]:
        """The variables that put a commit's files before the installed ones."""
        scratch = self._stack.enter_context(children.scratch())
        folder = scratch / "site-packages"  # so that its paths are masked like a release's
        Repository(Path(snapshot.repository)).export(snapshot, folder)
        return {"PYTHONPATH": str(folder)}

    def _measure(self, job: Job, environment: Environment, own: dict[str, str]) -> Measurement:
        cell, lock, python = job.cell, environment.lock, environment.python
        seen = Measurement(
            outcomes=(),
            workaround=None,
            versions=environment.versions,
            lock=lock.digest if lock and not cell.spec.is_local else None,
            notes=lock.notes if lock else (),
        )
        if python is None:
            conflict = Outcome("conflict", message=str(lock and lock.conflict))
            return replace(seen, outcomes=(conflict,))
        place = Place(cell, python, environment.versions, own)
        if known := job.to_confirm:
            seen = replace(known, notes=seen.notes)
        else:
            outcomes, device = self._observe(job, place, cell.case.entry, forked=True)
            seen = replace(seen, outcomes=outcomes, device=device)
            seen = replace(seen, workaround=self._workaround(job, place))
        runs = max(job.runs, job.doubt if job.is_contradicted_by(seen.outcomes) else 1)
        while not seen.has_runs(runs):
            more, _ = self._observe(job, place, cell.case.entry, forked=False)
            seen = replace(seen, outcomes=seen.outcomes + more)
        return seen

    def _workaround(self, job: Job, place: Place) -> Outcome | None:
        if not job.cell.case.has_workaround:
            return None
        try:
            outcomes, _ = self._observe(job, place, "workaround", forked=True)
        except Unavailable as error:
            if error.impossible and job.cell.backend != "cpu":
                return None  # The backend can try the case, and has no means to try this.
            raise
        return replace(outcomes[0], warnings=(), frames=(), bases=())

    def _observe(
        self, job: Job, place: Place, entry: str, *, forked: bool
    ) -> tuple[tuple[Outcome, ...], Device | None]:
        """One outcome. A time-out may only show that the machine is busy, so it takes a second."""
        with machine(alone=False):
            seen = self._run(place, entry, forked)
        if seen and seen[0].kind != "timeout":
            return (seen[0],), seen[1]
        with machine(alone=True):
            first, device = seen or self._run_alone(place, entry)
            outcomes = [first]
            if first.kind != "timeout":
                return (first,), device
            for _ in range(job.chances):
                outcomes.append(self._run_alone(place, entry)[0])
                if outcomes[-1].kind == "timeout":
                    return tuple(outcomes), device
        name = "workaround()" if entry == "workaround" else "it"
        raise Unavailable(f"{name} timed out once, and not when it ran alone")

    def _run(self, place: Place, entry: str, forked: bool) -> tuple[Outcome, Device | None] | None:
        """None if the environment has changed, since any cell that shares its files may have."""
        environment, place = self._reopened(place)
        try:
            seen = self._probes.run(place, entry, forked)
        except (Unavailable, OSError):
            if self._change_to(environment):
                return None
            raise
        return None if self._change_to(environment) else seen

    def _run_alone(self, place: Place, entry: str) -> tuple[Outcome, Device | None]:
        """It begins in a sound environment, so whatever changes is the case's own doing."""
        if self._open and isinstance(self._open[1], Environment):
            self._change_to(self._open[1])
        environment, place = self._reopened(place)
        try:
            return self._probes.run(place, entry, forked=False)
        finally:
            if change := self._change_to(environment):
                self._tell(f"{place.cell} writes into its environment, at {change}")

    def _reopened(self, place: Place) -> tuple[Environment, Place]:
        environment = self._environment(place.cell)
        if environment.python != place.python:
            raise Unavailable("its environment changed, and can't be had again")
        return environment, dataclasses.replace(place, overlay=self._overlay)

    def _change_to(self, environment: Environment) -> str | None:
        """If there is one, the next run finds the environment closed, and has it built again."""
        changes = [change for seal in environment.seals if (change := seal.change())]
        if changes:
            self.close()
        return next(iter(changes), None)


def build_ahead(cell: Cell, log: Path, tell: Callable[[str], None]) -> None:
    # The runner will meet the same failure, and report it.
    with contextlib.suppress(Unavailable, BadInput, OSError):
        if not is_built(cell):
            with machine(alone=False), provide(cell.spec, cell.root, log, tell):
                pass


def is_built(cell: Cell) -> bool:
    lock = known_lock(cell.spec, cell.root)
    if cell.spec.interpreter or (lock and lock.conflict):
        return True
    return bool(lock and build.is_built(build.environment_folder(lock)))


@contextlib.contextmanager
def installed(cell: Cell, log: Path) -> Iterator[dict[str, Distribution]]:
    """The metadata of the packages from the index in a cell's environment, by name."""
    with machine(alone=False), provide(cell.spec, cell.root, log) as environment:
        if environment.python is None:
            raise Unavailable(f"the pins exclude each other: {cell.spec}")
        folders = environment.python.parents[1].glob("lib/python*/site-packages")
        found = distributions(path=list(map(str, folders)))
        yield {canonicalize_name(each.name): each for each in found}


@contextlib.contextmanager
def machine(*, alone: bool) -> Iterator[None]:
    """Share the machine with the other workers, or have it to ourselves."""
    with contextlib.ExitStack() as stack:
        # Whoever waits to be alone holds the door, so that others can't keep slipping past.
        with locked(cache.mutex("machine-door")):
            stack.enter_context(locked(cache.mutex("machine"), shared=not alone))
        yield
