"""`bugmatrix run`: plan, measure, confirm, report, record."""

import os
import sys
from typing import Annotated

from cyclopts import Parameter

from bugmatrix import backends, cache
from bugmatrix.case.find import find_cases
from bugmatrix.commands.options import Cases, Json, With, read_overrides
from bugmatrix.commands.session import Session
from bugmatrix.errors import BadInput, Exit, shown
from bugmatrix.matrix.plan import Plan, check_releases, make_plan
from bugmatrix.matrix.results import Result, in_doubt
from bugmatrix.matrix.saving import check_writable, save
from bugmatrix.record.file import read_record, record_path
from bugmatrix.report import documents
from bugmatrix.report.grid import draw_case, square_of_result
from bugmatrix.report.progress import Progress
from bugmatrix.report.screen import Screen
from bugmatrix.report.wording import count
from bugmatrix.verdict.outcome import Untried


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
    with read_overrides(pins, python, log) as overrides:
        plan = make_plan(
            [(case, records[case.file]) for case in found],
            named=bool(cases),
            everything=everything,
            chosen_backends=chosen_backends,
            overrides=overrides,
        )
        check_releases(plan.cells, overrides)
        session = Session(plan, records, Progress(screen), _workers(workers), log)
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
