"""Getting a believable result for each cell of a plan: from the cache, or from the workers."""

import contextlib
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from bugmatrix import cache
from bugmatrix.cells import Cell
from bugmatrix.environment import eviction
from bugmatrix.environment.lock_store import known_lock
from bugmatrix.errors import Unavailable
from bugmatrix.execution.executors.base import Executor
from bugmatrix.execution.plan import Plan, ruled_out
from bugmatrix.execution.refusals import with_last_refusal
from bugmatrix.execution.results import by_case, in_doubt, job_for, runs_to_believe
from bugmatrix.record.model import Record
from bugmatrix.render.terminal.run_progress import Progress
from bugmatrix.render.text import count
from bugmatrix.runner.outcome_cache import get_cached
from bugmatrix.runner.runner import Job, is_built
from bugmatrix.verdict.outcome import Measurement, Untried


class Session:
    """The cells of a plan, and what is known of them so far."""

    def __init__(
        self, plan: Plan, records: dict[str, Record], progress: Progress, site: Executor
    ) -> None:
        self.observed: dict[str, Measurement | Untried] = {}
        self.cached: set[str] = set()
        self.is_complete = False
        self._plan, self._records, self._progress = plan, records, progress
        self._site = site
        self._cells = {cell.id: cell for cell in plan.cells}

    def measure(self, fresh: bool) -> None:
        # A cluster may yet get the worker that it lacks.
        absent = self._site.absent() if self._site.is_local else {}
        for cell in self._plan.cells:
            if cell.backend in absent:
                self.observed[cell.id] = Untried(absent[cell.backend], impossible=True)
            elif untried := ruled_out(cell):
                self.observed[cell.id] = untried
            elif not fresh and (measurement := get_cached(cell)):
                self.observed[cell.id] = measurement
                self.cached.add(cell.id)
        cells = _in_order([cell for cell in self._plan.cells if cell.id not in self.observed])
        one_of_each = {cell.spec.name: cell for cell in cells if self._site.is_local}.values()
        to_build = [str(cell.spec) for cell in one_of_each if not is_built(cell)]
        self._progress.plan(self._plan, len(self.cached), len(cells), to_build)
        self._spread([job_for(cell, self._records[cell.case.file]) for cell in cells])
        self._confirm()
        if to_build:  # What was in use then can go now.
            with contextlib.suppress(Unavailable, OSError):
                eviction.make_room(None, cache.disk_budget())
        self.is_complete = True

    def believed(self) -> dict[str, Measurement | Untried]:
        """All that was observed, unless an interruption has left some of it in doubt."""
        doubtful = self._doubtful()
        return {cell: seen for cell, seen in self.observed.items() if cell not in doubtful}

    def _doubtful(self) -> dict[str, Measurement]:
        partial = self._plan.elsewhere > 0
        return {
            result.cell.id: result.observed
            for case, results in by_case(self._plan.cells, self.observed, self._records)
            for result in in_doubt(case, results, self._records[case.file], partial)
            if isinstance(result.observed, Measurement)
        }

    def _confirm(self) -> None:
        """A repeat that disagrees moves the transitions, so this goes on until none is in doubt."""
        while doubtful := self._doubtful():
            self.cached -= doubtful.keys()
            cells = _in_order([self._cells[cell] for cell in doubtful])
            heading = (
                f"Repeating {count(len(cells), 'cell')} in new processes, before believing them."
            )
            jobs = [job_for(cell, self._records[cell.case.file]) for cell in cells]
            self._spread(
                [
                    replace(j, to_confirm=doubtful[j.cell.id], runs=runs_to_believe(j.cell.case))
                    for j in jobs
                ],
                heading,
            )

    def _spread(self, jobs: Sequence[Job], heading: str = "") -> None:
        if jobs:
            self._progress.begin(len(jobs), heading)
            for job, seen in self._site.run_jobs(jobs):
                self._note(job.cell, seen)

    def _note(self, cell: Cell, seen: Measurement | Untried) -> None:
        if self._site.is_local:
            seen = with_last_refusal(cell, seen)
        self.observed[cell.id] = seen
        if self._plan.does_without(cell, seen):
            self._progress.dropped()
        else:
            self._progress.finished(cell, seen)


def _in_order(cells: Sequence[Cell]) -> list[Cell]:
    """By environment, the built and the small first for an early verdict; then by imports.

    Those of a device lead, so that they run beside the others and not after them.
    """
    ranks = {}
    for name, cell in {cell.spec.name: cell for cell in cells}.items():
        lock = known_lock(cell.spec, cell.root)
        ranks[name] = (not is_built(cell), len(lock.pypi) if lock else sys.maxsize, name)
    return sorted(
        cells,
        key=lambda c: (not c.needs_device, ranks[c.spec.name], str(c.variables), c.case.preloads),
    )
