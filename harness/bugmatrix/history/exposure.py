"""Whether one set of versions has the bug of a case. Pure."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from packaging.requirements import Requirement

from bugmatrix import libraries
from bugmatrix.case.model import Pins
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.order import Point, is_older, neighbours
from bugmatrix.history.series import NOT_TRIED, Column, ReleaseStatus, infer, status_of
from bugmatrix.record.model import Entry, parsed
from bugmatrix.verdict.outcome import AFFECTED, Verdict

_STRONGEST_FIRST = ("measured", "inferred", "none")


class Exposure(NamedTuple):
    """A case that some versions fail, or may. With no evidence, `status` has the nearest cells."""

    history: CaseHistory
    status: ReleaseStatus
    backends: list[str]

    @property
    def is_suspect(self) -> bool:
        """Whether any of the nearest cells fails."""
        return _fails(self.status.entries[0])

    @property
    def is_silent(self) -> bool:
        """Whether the result is wrong, with no error to say so."""
        cell = self.status.entries[0] if self.is_suspect else self.history.affected_cells[0]
        return any(outcome.origin == "check" for outcome in cell.outcomes)

    @property
    def rank(self) -> tuple[bool, int, str]:
        evidence = _STRONGEST_FIRST.index(self.status.evidence)
        return not self.is_silent, evidence, self.history.case.slug


def needed_by(history: CaseHistory) -> set[str]:
    """Return the packages without whose versions nothing can be said of a case."""
    names = {r.name for r in map(Requirement, history.case.dependencies) if not r.marker}
    return set(map(libraries.usual_build, names | {history.package or "python"}))


def exposure_of(history: CaseHistory, versions: Pins) -> Exposure | None:
    """Return None if the case is about other packages, or these versions are known to lack it."""
    if not _has_all(versions, needed_by(history)):
        return None
    found = []
    for column in history.affected_columns:
        if column.is_evidence:
            status = _status_at(history, column, versions)
            if status.verdict is Verdict.CHANGED:  # Another error may hide the bug, or its fix.
                status = NOT_TRIED._replace(entries=status.entries)
            if status.evidence == "none" or _fails(status.entries[0]):
                found.append((column.backend, status))
    if not found:
        return None
    best = min((each for _, each in found), key=lambda each: _STRONGEST_FIRST.index(each.evidence))
    backends = dict.fromkeys(backend for backend, each in found if each.evidence == best.evidence)
    return Exposure(history, best, list(backends))


def _status_at(history: CaseHistory, column: Column, versions: Pins) -> ReleaseStatus:
    """Return what a series would say of these versions, along all pinned packages at once."""
    case, entries = history.case, history.columns[column]
    here = exact = _point({}, versions)
    if has_one_python(entries):
        here = _point({}, {name: v for name, v in versions.items() if name != "python"})
    cells = [cell for cell in cells_of(history, column) if _has_all(versions, set(cell[0].pins))]

    def is_exact(status: ReleaseStatus) -> bool:
        return status.evidence == "measured" and not _distance(main_point(status.entries[0]), exact)

    def likeness(cell: tuple[Point, ReleaseStatus]) -> tuple[int, bool, int]:
        return len(cell[0].pins.keys() - {"python"}), is_exact(cell[1]), len(cell[0].pins)

    if same := [cell for cell in cells if not _distance(cell[0], here)]:
        nearest = [max(same, key=likeness)]
        if (status := nearest[0][1]).evidence == "measured":
            return status if is_exact(status) else status._replace(evidence="inferred")
    else:
        nearest = [cells[index] for index in neighbours(here, [point for point, _ in cells])]
        has_both_sides = {is_older(point, here) for point, _ in nearest} == {True, False}
        if has_both_sides and (status := infer([status for _, status in nearest])).is_known:
            return status
    shown = [status.entries[0] for _, status in nearest if status.evidence == "measured"]
    if not shown:
        fresh = (entry for entry in entries if entry.is_fresh(case))
        shown = [min(fresh, key=lambda entry: _distance(_point(entry.pins, {}), here))]
    return NOT_TRIED._replace(entries=tuple(sorted(shown, key=lambda entry: not _fails(entry))))


def has_one_python(entries: Iterable[Entry]) -> bool:
    """Say whether just one Python is pinned, which is only so that the rest can be installed."""
    return len({entry.pins["python"] for entry in entries if "python" in entry.pins}) == 1


def main_point(entry: Entry) -> Point:
    """Return the point that pins each version in which a user's must equal a cell's."""
    main = {name: v for name, v in entry.packages.items() if name not in libraries.incidental()}
    return _point(entry.pins | main, {})


@functools.lru_cache(maxsize=8)  # for a caller that asks one history about many versions
def cells_of(history: CaseHistory, column: Column) -> list[tuple[Point, ReleaseStatus]]:
    case, entries = history.case, history.columns[column]
    cells = [(_point(entry.pins, entry.versions), status_of(case, [entry])) for entry in entries]
    return cells + [(_point(pins, {}), NOT_TRIED) for pins in history.unrecorded[column]]


def _fails(entry: Entry) -> bool:
    return entry.verdict in (*AFFECTED, Verdict.CHANGED)


def _has_all(versions: Pins, names: set[str]) -> bool:
    return set(map(libraries.usual_build, names - {"python"})) <= versions.keys()


def _point(pins: Pins, installed: Pins) -> Point:
    """Return a point at which any build counts as its library, and a Python as its minor."""
    pins, installed = libraries.with_builds(pins), libraries.with_builds(installed)
    for each in (pins, installed):
        if python := each.get("python"):
            each["python"] = f"{parsed(python).major}.{parsed(python).minor}"
    return Point(pins, installed)


def _distance(cell: Point, here: Point) -> int:
    """Return the number of a cell's pins of which another version is installed here."""
    return sum(here.version(name) not in (None, cell.version(name)) for name in cell.pins)
