"""`bugmatrix run`: plan, measure, confirm, report, record."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bugmatrix import backends, cache
from bugmatrix.case.find import find_cases
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell
from bugmatrix.commands.options import Cases, Json, With, read_overrides
from bugmatrix.environment import build, disk
from bugmatrix.environment.locks import known_lock
from bugmatrix.errors import BadInput, Exit, Unavailable, shown
from bugmatrix.matrix.plan import Plan, check_releases, make_plan
from bugmatrix.matrix.results import Result, in_doubt, job_for, results_of
from bugmatrix.matrix.saving import check_writable, save
from bugmatrix.plugin.exchange import Event
from bugmatrix.plugin.launch import spread
from bugmatrix.record.file import read_record, record_path
from bugmatrix.record.model import Record
from bugmatrix.report import documents
from bugmatrix.report.grid import draw_case, square_of_result
from bugmatrix.report.progress import Progress
from bugmatrix.report.screen import Screen
from bugmatrix.report.wording import count
from bugmatrix.run.outcome_cache import recall
from bugmatrix.run.runner import Job
from bugmatrix.verdict.outcome import Measurement, Untried


def run(
    *cases: Cases,
    record: bool = False,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    fresh: bool = False,
    backend: list[str] | None = None,
    pins: With = None,
    python: str | None = None,
    workers: Annotated[int | None, Parameter(name=["--workers", "-n"])] = None,
    json: Json = False,
) -> int:
    """Run cells, and compare them with the records.

    Parameters
    ----------
    record
        Save the outcomes and their locks.
    everything
        Run every cell of every header, and not only the default set.
    fresh
        Ignore cached outcomes.
    backend
        Run on this backend.
    python
        Use this interpreter (a path, or `current`) as it is.
    workers
        How many cells run at once. By default, one for each core.
    """
    if workers is not None and workers < 0:
        raise BadInput(f"-n {workers} is not a number of workers", "Give 1 or more.")
    chosen_backends = [backends.check_name(name) for name in dict.fromkeys(backend or ())]
    cache.disk_budget(), cache.memory_limit()  # A bad size is reported now, not by each worker.
    found = find_cases(cases, headerless=bool(pins or python))
    records = {case.file: read_record(case) for case in found}
    for case in found if record else ():
        check_writable(case)
    screen, log = Screen(sys.stderr if json else sys.stdout), cache.new_log()
    with tempfile.TemporaryDirectory(prefix="bugmatrix-") as scratch:
        overrides = read_overrides(pins, python, Path(scratch), log)
        plan = make_plan(
            [(case, records[case.file]) for case in found],
            named=bool(cases),
            everything=everything,
            chosen_backends=chosen_backends,
            overrides=overrides,
        )
        check_releases(plan.cells, overrides)
        session = _Session(plan, records, Progress(screen), _workers(workers), log)
        interrupted = False
        try:
            session.measure(fresh)
        except KeyboardInterrupt:
            interrupted = True

    by_case = session.results()
    results = [result for _, its in by_case for result in its]
    for case, its in () if json else by_case:
        draw_case(screen, case, [square_of_result(result) for result in its])
    missed = sum(_was_missed(result, plan) for result in results)
    session.progress.summary(results, missed, record)
    if json:
        cells = [documents.of_result(each, each.cell.id in session.cached) for each in results]
        skipped = [{"case": case.slug, "reason": reason} for case, reason in plan.skipped]
        documents.print_document({"cells": cells, "left_out": plan.left_out, "skipped": skipped})
    for case, its in by_case if record else ():
        doubtful = in_doubt(case, its, records[case.file])
        if save(case, [result for result in its if result not in doubtful]):
            screen.line(f"Recorded {shown(record_path(case))}")
    if interrupted:
        left = count(len(plan.cells) - len(results), "cell")
        screen.paragraph(f"Interrupted, with {left} not run. The next run goes on from here.")
        return Exit.INTERRUPTED
    if not record and any(result.differs for result in results):
        return Exit.DIFFERS
    # A run in which nothing could be tried is no success, whatever it asked for.
    in_vain = (results or plan.skipped) and not any(result.entry for result in results)
    return Exit.UNTRIED if missed or in_vain else Exit.OK


def _workers(asked: int | None) -> int:
    if asked is not None:
        return max(asked, 1)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _was_missed(result: Result, plan: Plan) -> bool:
    """Asked for, and not tried. A plain run doesn't ask for what has never existed here."""
    seen = result.observed
    if not isinstance(seen, Untried):
        return False
    return not (plan.plain and seen.impossible and not result.recorded)


class _Session:
    """The cells of a plan, and what is known of them so far."""

    def __init__(
        self, plan: Plan, records: dict[str, Record], progress: Progress, workers: int, log: Path
    ) -> None:
        self.progress = progress
        self.cached: set[str] = set()
        self._plan, self._records, self._workers, self._log = plan, records, workers, log
        self._observed: dict[str, Measurement | Untried] = {}
        self._cells = {cell.id: cell for cell in plan.cells}
        self._by_case: dict[str, list[Cell]] = {}
        for cell in plan.cells:
            self._by_case.setdefault(cell.case.file, []).append(cell)

    def measure(self, fresh: bool) -> None:
        for cell in self._plan.cells:
            try:
                backends.get(cell.backend)
            except Unavailable as error:
                self._observed[cell.id] = Untried(str(error), error.impossible)
            if not fresh and (measurement := recall(cell)):
                self._observed[cell.id] = measurement
                self.cached.add(cell.id)
        cells = _in_order([cell for cell in self._plan.cells if cell.id not in self._observed])
        to_build = list({c.spec.name: str(c.spec) for c in cells if not _is_built(c)}.values())
        self.progress.plan(self._plan, len(self.cached), to_build, self._log if cells else None)
        self._spread([job_for(cell, self._records[cell.case.file]) for cell in cells])
        self._confirm()
        if to_build:  # What was in use then can go now.
            with contextlib.suppress(Unavailable, OSError):
                disk.prune(cache.disk_budget(), self._log)

    def _confirm(self) -> None:
        """A repeat that disagrees moves the transitions, so this goes on until none is in doubt."""
        while doubtful := {
            result.cell.id: result.observed
            for case, results in self.results()
            for result in in_doubt(case, results, self._records[case.file])
            if isinstance(result.observed, Measurement)
        }:
            self.cached -= doubtful.keys()
            cells = _in_order([self._cells[cell] for cell in doubtful])
            heading = (
                f"Repeating {count(len(cells), 'cell')} in new processes, before believing them."
            )
            self._spread([Job(cell, to_confirm=doubtful[cell.id]) for cell in cells], heading)

    def _spread(self, jobs: Sequence[Job], heading: str = "") -> None:
        if jobs:
            self.progress.begin(len(jobs), heading)
            spread(jobs, self._workers, self._log, self._receive)

    def _receive(self, event: Event) -> None:
        seen = event.measurement or event.untried
        if seen is None:
            self.progress.news(event.news)
            return
        cell = self._cells[event.cell]
        self._observed[cell.id] = seen
        (result,) = results_of(cell.case, [cell], self._observed, self._records[cell.case.file])
        self.progress.finished(cell, result.verdict)

    def results(self) -> list[tuple[Case, list[Result]]]:
        return [
            (cells[0].case, results)
            for file, cells in self._by_case.items()
            if (results := results_of(cells[0].case, cells, self._observed, self._records[file]))
        ]


def _is_built(cell: Cell) -> bool:
    lock = known_lock(cell.spec, cell.root)
    if cell.spec.interpreter or (lock and lock.conflict):
        return True
    return bool(lock and build.is_built(build.environment_folder(lock)))


def _in_order(cells: Sequence[Cell]) -> list[Cell]:
    """By environment, the built and the small first for an early verdict; then by imports."""
    ranks = {}
    for name, cell in {cell.spec.name: cell for cell in cells}.items():
        lock = known_lock(cell.spec, cell.root)
        ranks[name] = (not _is_built(cell), len(lock.pypi) if lock else sys.maxsize, name)
    return sorted(cells, key=lambda c: (ranks[c.spec.name], c.case.preloads, str(c.case.env)))
