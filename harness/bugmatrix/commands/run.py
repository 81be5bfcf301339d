"""`bugmatrix run`: plan, measure, confirm, report, record."""

import contextlib
import functools
import sys
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from bugmatrix import backends, cache
from bugmatrix.case.find import find_cases
from bugmatrix.commands import options
from bugmatrix.commands.conclusion import Conclusion
from bugmatrix.commands.flags import Cases, Json, With, Workers
from bugmatrix.commands.keys import NO_KEYS, Keys, amend
from bugmatrix.commands.options import read_overrides
from bugmatrix.commands.session import Session
from bugmatrix.commands.spreading import ONE_MACHINE, Spreading
from bugmatrix.errors import BadInput, Exit
from bugmatrix.matrix.plan import Plan, check_releases, make_plan
from bugmatrix.matrix.saving import check_writable
from bugmatrix.matrix.shards import Shard, deal, part_of, share_of
from bugmatrix.matrix.stale import plan_stale
from bugmatrix.matrix.sweep import plan_every_release
from bugmatrix.record.file import read_record
from bugmatrix.report.progress import Progress
from bugmatrix.report.screen import Screen, print_document
from bugmatrix.report.text import count


def run(
    *cases: Cases,
    record: bool = False,
    prune: bool = False,
    stale: bool = False,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    every_release: bool = False,
    fresh: bool = False,
    backend: list[str] | None = None,
    pins: With = None,
    python: str | None = None,
    pre: bool = False,
    as_of: str | None = None,
    no_matrix: bool = False,
    workers: Workers = None,
    json: Json = False,
    keys: Keys = NO_KEYS,
    spreading: Spreading = ONE_MACHINE,
) -> int:
    """Run cells, and compare them with the records.

    Parameters
    ----------
    record
        Save the outcomes and their locks.
    prune
        With --record, remove the cells that are left stale.
    stale
        Run just the stale cells of the records, in the matrix or not.
    everything
        Run every cell of every header, and not only the default set.
    every_release
        Run each case on every release of its main package that can be installed.
    fresh
        Ignore cached outcomes.
    backend
        Run on this backend. By default, on each that the machine has.
    python
        Use this interpreter (a path, or `current`) as it is.
    pre
        Let PKG==latest be a pre-release.
    as_of
        Run one cell, with what --with doesn't pin as it was at the end of this day (YYYY-MM-DD).
    no_matrix
        Run one cell, with no pins but those of --with.
    """
    workers = options.workers(workers)
    day = options.day("--as-of", as_of) if as_of else None
    if day and (record or python):
        raise BadInput("--as-of goes with neither --record nor --python", "Give one of them.")
    if record:
        keys.refuse_record()
    if every_release and (python or day or no_matrix):
        mend = "Leave out --python, --as-of and --no-matrix."
        raise BadInput("--every-release chooses the cells itself", mend)
    if stale and (every_release or pins or python or day or no_matrix or keys.table):
        mend = "Beside the cases, give it only --backend to choose among them."
        raise BadInput("--stale takes its cells from the records", mend)
    if prune and not record:
        raise BadInput("--prune changes the records", "Give --record too.")
    if prune and spreading.shard:
        mend = "Merge the shards first, and then run with --stale --record --prune."
        raise BadInput("--prune would remove the cells that other shards measure", mend)
    if python and spreading.cluster:
        raise BadInput("--python names an interpreter of this machine", "Leave out --cluster.")
    shard = Shard.parse(spreading.shard) if spreading.shard else None
    if shard and keys.table:
        cause = "shards are merged by their cases' headers, which a flag has changed"
        raise BadInput(cause, f"Put {keys.arguments[0].partition('=')[0]} into the header.")
    chosen_backends = [backends.check_name(name) for name in dict.fromkeys(backend or ())]
    found = find_cases(cases, headerless=bool(pins or python or day) and not shard)
    records = {case.file: read_record(case) for case in found}
    for case in found if record else ():
        check_writable(case)
    screen, log = Screen(sys.stderr if json else sys.stdout), cache.new_log()
    progress = Progress(screen)
    with (
        read_overrides(pins, python, log, pre) as overrides,
        spreading.site(workers, log, progress.news) as site,
    ):
        overrides = replace(overrides, as_of=day, no_matrix=no_matrix)
        found = [amend(case, keys, None if python else overrides.pins) for case in found]
        if keys.table:  # The records are of the cases as their headers have them.
            records = {file: replace(each, cells=()) for file, each in records.items()}
        pairs = [(case, records[case.file]) for case in found]

        def planned(everything: bool, absent: dict[str, str]) -> Plan:
            if stale:
                return plan_stale(pairs, chosen_backends=chosen_backends, absent=absent)
            planner = functools.partial(plan_every_release, log=log) if every_release else make_plan
            return planner(
                pairs,
                named=bool(cases),
                everything=everything,
                chosen_backends=chosen_backends,
                overrides=overrides,
                absent=absent,
            )

        plan = whole = planned(everything=everything, absent=site.absent())
        if shard:
            # Dealt from all that there could be, so that neither records nor devices move a cell.
            could_be = planned(everything=not overrides.on_trial or everything, absent={})
            owners = deal(could_be.cells, shard.count)
            plan = part_of(whole, owners, shard)
        check_releases(plan.cells, overrides)
        session = Session(plan, records, progress, site, log)
        with contextlib.suppress(KeyboardInterrupt):
            session.measure(fresh)

    conclusion = Conclusion(plan, records, session.observed, screen)
    if not json:
        conclusion.draw()
    try:
        if record:
            conclusion.record(prune=prune and session.is_complete)
    finally:  # A record that can't be saved must not cost the results too.
        if json:
            document = conclusion.document(session.cached)
            if shard:
                document["shard"] = share_of(shard, whole, owners, session.believed(), records)
            print_document(document)
    if not session.is_complete:
        left = len(plan.cells) - len(session.observed)
        state = f"with {count(left, 'cell')} not run" if left else "during the repeats"
        conclusion.sum_up(f"Interrupted, {state}. The next run goes on from here.")
        return Exit.INTERRUPTED
    conclusion.sum_up()
    return conclusion.status()
