"""`bugmatrix run`: plan, measure, confirm, report, record."""

import contextlib
import functools
import sys
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from bugmatrix import backends
from bugmatrix.case.find import find_cases
from bugmatrix.cli.conclusion import Conclusion
from bugmatrix.cli.flags import NO_HEADER_FLAGS, Cases, HeaderFlags, Json, With, Workers, pins_of
from bugmatrix.cli.session import Session
from bugmatrix.cli.spreading import ONE_MACHINE, ExecutorOptions
from bugmatrix.errors import BadInput, Exit
from bugmatrix.execution.plan import Plan, check_releases, make_plan
from bugmatrix.execution.saving import check_writable
from bugmatrix.execution.shards import Shard, assign_shards, part_of, shard_result
from bugmatrix.execution.stale import plan_stale
from bugmatrix.execution.sweep import plan_every_release
from bugmatrix.progress import listening
from bugmatrix.python_api import arguments
from bugmatrix.python_api.arguments import read_overrides
from bugmatrix.python_api.header_keys import amend, as_flags, refuse_record
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal.run_progress import Progress
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count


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
    keys: HeaderFlags = NO_HEADER_FLAGS,
    spreading: ExecutorOptions = ONE_MACHINE,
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
    workers = arguments.workers(workers)
    day = arguments.day("--as-of", as_of) if as_of else None
    if day and (record or python):
        raise BadInput("--as-of goes with neither --record nor --python", "Give one of them.")
    if record:
        refuse_record(keys.given())
    if every_release and (python or day or no_matrix):
        hint = "Leave out --python, --as-of and --no-matrix."
        raise BadInput("--every-release chooses the cells itself", hint)
    if stale and (every_release or pins or python or day or no_matrix or keys.given()):
        hint = "Beside the cases, give it only --backend to choose among them."
        raise BadInput("--stale takes its cells from the records", hint)
    if prune and not record:
        raise BadInput("--prune changes the records", "Give --record too.")
    if prune and spreading.shard:
        hint = "Merge the shards first, and then run with --stale --record --prune."
        raise BadInput("--prune would remove the cells that other shards measure", hint)
    if python and spreading.cluster:
        raise BadInput("--python names an interpreter of this machine", "Leave out --cluster.")
    shard = Shard.parse(spreading.shard) if spreading.shard else None
    if shard and keys.given():
        cause = "shards are merged by their cases' headers, which a flag has changed"
        raise BadInput(cause, f"Put {as_flags(keys.given())[0].partition('=')[0]} into the header.")
    chosen_backends = [backends.check_name(name) for name in dict.fromkeys(backend or ())]
    found = find_cases(cases, headerless=bool(pins or python or day) and not shard)
    records = {case.file: read_record(case) for case in found}
    for case in found if record else ():
        check_writable(case)
    screen = Screen(sys.stderr if json else sys.stdout)
    progress = Progress(screen)
    with (
        read_overrides(pins_of(pins), python, pre) as overrides,
        listening(lambda event: progress.news(str(event))),
        spreading.site(workers) as site,
    ):
        overrides = replace(overrides, as_of=day, no_matrix=no_matrix)
        found = [amend(case, keys.given(), None if python else overrides.pins) for case in found]
        if keys.given():  # The records are of the cases as their headers have them.
            records = {file: replace(each, cells=()) for file, each in records.items()}
        pairs = [(case, records[case.file]) for case in found]

        def planned(everything: bool, absent: dict[str, str]) -> Plan:
            if stale:
                return plan_stale(pairs, chosen_backends=chosen_backends, absent=absent)
            planner = functools.partial(plan_every_release) if every_release else make_plan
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
            could_be = planned(everything=not overrides.candidate_pins or everything, absent={})
            owners = assign_shards(could_be.cells, shard.count)
            plan = part_of(whole, owners, shard)
        check_releases(plan.cells, overrides)
        session = Session(plan, records, progress, site)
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
                document["shard"] = shard_result(shard, whole, owners, session.believed(), records)
            print_document(document)
    if not session.is_complete:
        left = len(plan.cells) - len(session.observed)
        state = f"with {count(left, 'cell')} not run" if left else "during the repeats"
        conclusion.sum_up(f"Interrupted, {state}. The next run goes on from here.")
        return Exit.INTERRUPTED
    conclusion.sum_up()
    return conclusion.status()
