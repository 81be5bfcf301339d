"""`bugmatrix merge`: the results of some shards, judged together."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bugmatrix.cli.conclusion import Conclusion
from bugmatrix.cli.flags import Json
from bugmatrix.errors import BadInput
from bugmatrix.execution.joining import join
from bugmatrix.execution.saving import check_writable
from bugmatrix.execution.shards import read_shard_result
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal.screen import Screen, print_document


def merge(
    *files: Annotated[Path, Parameter(name="FILE", help="A shard's JSON, or a folder of them.")],
    record: bool = False,
    json: Json = False,
) -> int:
    """Join the results of `run --shard I/N --json`, and compare them with the records.

    Parameters
    ----------
    record
        Save the outcomes and their locks.
    """
    paths = [each for f in files for each in (sorted(f.rglob("*.json")) if f.is_dir() else [f])]
    if not paths:
        hint = "Name the files that `bugmatrix run --shard I/N --json` printed."
        raise BadInput("there is no result to merge", hint, next(iter(files), None))
    plan, observed, stamps = join({path: read_shard_result(path) for path in paths})
    for case in plan.cases if record else ():
        check_writable(case)
    records = {case.file: read_record(case) for case in plan.cases}
    conclusion = Conclusion(plan, records, observed, Screen(sys.stderr if json else sys.stdout))
    if not json:
        conclusion.draw()
    try:
        if record:
            conclusion.record(stamps=stamps)
    finally:  # A record that can't be saved must not cost the results too.
        if json:
            print_document(conclusion.document())
    conclusion.sum_up()
    return conclusion.status()
