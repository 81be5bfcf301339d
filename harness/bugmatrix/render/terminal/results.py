"""The result of a cell that has been run: in the grid, against its record, and as JSON."""

from bugmatrix.environment.spec import PLATFORM
from bugmatrix.execution.results import Result, differ
from bugmatrix.render.json.common import Document, of_entry
from bugmatrix.render.terminal.grid import GridCell, grid_cell_of_entry
from bugmatrix.render.wording import error_diff
from bugmatrix.verdict.outcome import Untried


def grid_cell_of_result(result: Result) -> GridCell:
    cell = result.cell
    if isinstance(result.observed, Untried):
        return GridCell(cell.spec.pins, cell.backend, result.verdict, (result.observed.reason,))
    assert result.entry
    square = grid_cell_of_entry(cell.case, result.entry, cell.backend)
    departure = difference(result)
    details = departure if len(departure) > 1 else [*square.details, *departure]
    return GridCell(
        cell.spec.pins, square.column, square.word, tuple(details), square.notes, bool(departure)
    )


def difference(result: Result) -> list[str]:
    """How a result departs from its record, or failing that from another platform's."""
    entry, recorded = result.entry, result.recorded or result.elsewhere
    if not entry or not recorded or not differ(entry, recorded):
        return []
    heading = (
        f"DIFFERS from the record, which has `{recorded.verdict}`"
        if result.recorded
        else f"for information, {recorded.platform} has `{recorded.verdict}`"
    )
    return [heading, *error_diff(recorded, entry)]


def of_result(result: Result, cached: bool) -> Document:
    cell, seen = result.cell, result.observed
    if isinstance(seen, Untried):
        pins = cell.spec.pins
        document = _UNTRIED | {"backend": cell.backend, "pins": pins, "reason": seen.reason}
    else:
        assert result.entry
        pins = seen.versions
        document = of_entry(result.entry) | {"reason": None}
    return {
        "case": cell.case.slug,
        **document,
        "python": pins.get("python"),
        "packages": {name: version for name, version in pins.items() if name != "python"},
        "cached": cached,
        "recorded": result.recorded and result.recorded.verdict,
        "differs": result.differs,
        "news": result.news,
        "stale": result.stale,
    }


_UNTRIED: Document = {
    "platform": PLATFORM,
    "verdict": "unavailable",
    "error": None,
    "workaround": None,
    "device": None,
    "notes": [],
}
