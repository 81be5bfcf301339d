"""`--record`: results go into the records, and their locks beside them."""

from collections.abc import Sequence

from bugmatrix import project
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, matrix_pins
from bugmatrix.environment.locks import commit_lock, committed_path, known_lock
from bugmatrix.errors import BadInput, explain
from bugmatrix.matrix.results import Result
from bugmatrix.record.file import record_path, update_record
from bugmatrix.record.merge import merge, record_of
from bugmatrix.record.model import Record
from bugmatrix.storage import remove_drafts


def check_writable(case: Case) -> None:
    if project.is_installed(case.path):
        raise BadInput(
            f"{case.slug} is a bundled case, and bugmatrix never writes into its installation",
            "Work in a checkout of bugmatrix, or copy the case into a `cases` folder of your own.",
        )


def tidy(cells: Sequence[Cell]) -> None:
    """Remove what an earlier run left beside the records and the locks when it was killed."""
    locks = {committed_path(cell.spec, cell.root).parent for cell in cells}
    for folder in locks | {cell.case.path.parent for cell in cells}:
        remove_drafts(folder)


def save(case: Case, results: Sequence[Result]) -> bool:
    """True if the record changed. A cell that was not tried leaves its entry as it is."""
    entries = [result.entry for result in results if result.entry]
    if not entries:
        return False
    columns = {entry.key[:3] for entry in entries}
    in_matrix = matrix_pins(case)

    def change(record: Record) -> Record:
        # A stale cell that has left the matrix would never be run again, and so stay for ever.
        kept = [
            entry
            for entry in record.cells
            if entry.is_fresh(case) or entry.pins in in_matrix or entry.key[:3] not in columns
        ]
        return record_of(case, merge(case, kept, entries))

    try:
        for result in results:
            cell = result.cell
            if result.entry and (lock := known_lock(cell.spec, cell.root)):
                commit_lock(cell.spec, cell.root, lock)
        return update_record(case, change)
    except OSError as error:
        raise BadInput(
            f"the record can't be saved: {explain(error)}",
            "Make room or allow writing, and run again: the outcomes are cached.",
            record_path(case),
        ) from None
