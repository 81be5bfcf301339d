"""`bugmatrix merge`: the results of some shards, judged together."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bugmatrix.commands.conclusion import Conclusion
from bugmatrix.commands.flags import Json
from bugmatrix.errors import BadInput
from bugmatrix.matrix.joining import join
from bugmatrix.matrix.saving import check_writable
from bugmatrix.matrix.shards import read_share
from bugmatrix.record.file import read_record
from bugmatrix.report.screen import Screen, print_document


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
        mend = "Name the files that `bugmatrix run --shard I/N --json` printed."
        raise BadInput("there is no result to merge", mend, next(iter(files), None))
    plan, observed, stamps = join({path: read_share(path) for path in paths})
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
