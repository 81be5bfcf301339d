"""The check before a release: a checkout or the latest release, against the newest record. Pure."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from packaging.version import Version

from bugmatrix.case.model import Pins
from bugmatrix.cells import Cell
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.record.model import Entry, Record
from bugmatrix.verdict.outcome import Verdict


class News(StrEnum):
    NEWLY_FIXED = "newly fixed"
    BROKEN_AGAIN = "broken again"
    CHANGED = "changed"


def newest_row(rows: Iterable[Pins], candidate_pins: Collection[str]) -> Pins:
    return max(rows, key=lambda pins: _age(pins, candidate_pins))


def newest_entry(cell: Cell, record: Record) -> Entry | None:
    """Of the recorded cells that pin nothing else differently."""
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


def news_between(old: Entry, new: Entry) -> News:
    """Of two entries that differ. One that is incompatible is no ground for either claim."""
    passed, passes = (all(outcome.passed for outcome in entry.outcomes) for entry in (old, new))
    if passes and old.verdict is not Verdict.INCOMPATIBLE:
        return News.NEWLY_FIXED
    if passed and new.verdict in (Verdict.REPRODUCES, Verdict.FAILS, Verdict.FLAKY):
        return News.BROKEN_AGAIN
    return News.CHANGED
