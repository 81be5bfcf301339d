"""Find what a candidate, which is a checkout or the latest release, is compared with. Pure."""

from collections.abc import Collection, Iterable

from packaging.version import Version

from bugmatrix.case.model import Pins
from bugmatrix.cells import Cell
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.history.change import Change
from bugmatrix.record.model import Entry, Record
from bugmatrix.verdict.outcome import Verdict


def newest_row(rows: Iterable[Pins], candidate_pins: Collection[str]) -> Pins:
    return max(rows, key=lambda pins: _age(pins, candidate_pins))


def newest_entry(cell: Cell, record: Record) -> Entry | None:
    """Return the newest of the recorded cells that pin no other package differently."""
    fitting = [
        entry
        for entry in record.cells
        if entry.key[:3] == (PLATFORM, cell.backend, "lock")
        and all(
            n in cell.candidate_pins or cell.spec.pins.get(n) == v for n, v in entry.pins.items()
        )
    ]

    def rank(entry: Entry) -> tuple[bool, int, list[Version]]:
        others = len(entry.pins.keys() - set(cell.candidate_pins))
        return (
            entry.is_fresh(cell.case),
            others,
            _age(entry.packages | entry.pins, cell.candidate_pins),
        )

    return max(fitting, key=rank, default=None)


def _age(versions: Pins, first: Collection[str]) -> list[Version]:
    return [Version(versions.get(name, "0")) for name in [*first, *sorted(versions)]]


def change_to_candidate(old: Entry, new: Entry) -> Change:
    """Of two entries that differ. One that is incompatible is no ground for either claim."""
    passed, passes = (all(outcome.passed for outcome in entry.outcomes) for entry in (old, new))
    if passes and old.verdict is not Verdict.INCOMPATIBLE:
        return Change.FIXED
    if passed and new.verdict in (Verdict.REPRODUCES, Verdict.FAILS, Verdict.FLAKY):
        return Change.INTRODUCED
    return Change.CHANGED
