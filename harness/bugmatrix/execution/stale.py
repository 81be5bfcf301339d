"""The stale cells of a record, and the plan of `run --stale`, which measures them again."""

from collections.abc import Iterable

from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, spec_of
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.execution.plan import Plan, Records, Selection
from bugmatrix.record.model import Entry


def stale_entries(case: Case, entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.is_fresh(case)]


def cell_of(case: Case, entry: Entry) -> Cell | None:
    """Return the cell whose result would replace an entry, if this platform has such a cell."""
    if (entry.platform, entry.source) != (PLATFORM, "lock") or entry.backend not in case.backends:
        return None
    spec = spec_of(case, entry.pins, entry.backend, Overrides())
    # `dependencies` may have come to pin another package, which makes it another cell.
    return Cell(case, spec, entry.backend) if spec.pins == entry.pins else None


def plan_stale(records: Records, selection: Selection) -> Plan:
    chosen, absent = selection.backends, selection.absent
    plan = Plan(cases=[case for case, _ in records], absent={} if chosen else absent)
    for case, record in records:
        for entry in stale_entries(case, record.cells):
            is_wanted = entry.backend in chosen if chosen else entry.backend not in absent
            if is_wanted and (cell := cell_of(case, entry)):
                plan.cells.append(cell)
    plan.on_unnamed_backend = set() if chosen else {cell.id for cell in plan.cells}
    return plan
