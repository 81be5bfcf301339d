"""The stale cells of a record, and the plan of `run --stale`, which measures them again."""

from collections.abc import Iterable, Sequence

from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, spec_of
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.execution.plan import Plan
from bugmatrix.record.model import Entry, Record


def stale_entries(case: Case, entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.is_fresh(case)]


def cell_of(case: Case, entry: Entry) -> Cell | None:
    """Return the cell whose result would replace an entry, if this platform has such a cell."""
    if (entry.platform, entry.source) != (PLATFORM, "lock") or entry.backend not in case.backends:
        return None
    spec = spec_of(case, entry.pins, entry.backend, Overrides())
    # `dependencies` may have come to pin another package, which makes it another cell.
    return Cell(case, spec, entry.backend) if spec.pins == entry.pins else None


def plan_stale(
    records: Sequence[tuple[Case, Record]],
    *,
    chosen_backends: Sequence[str],
    absent: dict[str, str],
) -> Plan:
    plan = Plan(absent={} if chosen_backends else absent, cases=[case for case, _ in records])
    for case, record in records:
        for entry in stale_entries(case, record.cells):
            is_wanted = (
                entry.backend in chosen_backends if chosen_backends else entry.backend not in absent
            )
            if is_wanted and (cell := cell_of(case, entry)):
                plan.cells.append(cell)
    plan.spare = set() if chosen_backends else {cell.id for cell in plan.cells}
    return plan
