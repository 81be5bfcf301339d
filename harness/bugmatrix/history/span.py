"""On which releases a record has seen its bug, and where it ends. Pure."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from bugmatrix.case.model import Case
from bugmatrix.record.model import Entry
from bugmatrix.verdict.outcome import AFFECTED, Verdict


@dataclass(frozen=True)
class Span:
    """Each release is one that was measured."""

    package: str
    affected: list[str]
    ranges: list[tuple[str, str]]  # of those, with no release between that lacks the bug
    unaffected: str | None  # the newest before them that passes
    changed: str | None  # the first after them that fails in another way
    fixed: str | None  # the first after them that passes
    newest: str


def believed(case: Case, entries: Sequence[Entry]) -> list[Entry]:
    """The fresh cells of releases, on the backends that have the bug."""
    fresh = [entry for entry in entries if entry.is_fresh(case) and entry.source == "lock"]
    columns = {(entry.platform, entry.backend) for entry in fresh if entry.verdict in AFFECTED}
    return [entry for entry in fresh if (entry.platform, entry.backend) in columns]


def spans_of(case: Case, entries: Sequence[Entry]) -> list[Span]:
    """One for each package that the cells with the bug pin, the case's first axis first."""
    entries = believed(case, entries)
    affected = [entry for entry in entries if entry.verdict in AFFECTED]
    axes = [name for table in case.matrix for name in table] + [n for e in affected for n in e.pins]
    pinned = [n for n in dict.fromkeys(axes) if any(n in entry.pins for entry in affected)]
    named = [name for name in pinned if name != "python"] or pinned
    spans = [_span(name, entries, affected) for name in named]
    if spans and not any(span.fixed for span in spans):
        # A newer release may mend a pair by requiring another partner, which is then not pinned.
        passing = [e for e in entries if e.verdict in (Verdict.FIXED, Verdict.UNAFFECTED)]
        fixed = _first_after(spans[0].package, passing, Version(spans[0].affected[-1]))
        newest = _versions(spans[0].package, _comparable(entries))[-1]
        spans[0] = dataclasses.replace(spans[0], fixed=fixed, newest=str(newest))
    return spans


def _span(package: str, entries: Sequence[Entry], affected: Sequence[Entry]) -> Span:
    # A cell that differs from each of them in another pin may owe its verdict to that.
    partners = [entry.pins | {package: ""} for entry in affected]
    alike = _comparable([entry for entry in entries if entry.pins | {package: ""} in partners])
    seen, measured = _versions(package, affected), _versions(package, alike)

    def having(verdict: Verdict) -> list[Entry]:
        return [entry for entry in alike if entry.verdict is verdict]

    passing = _versions(package, having(Verdict.UNAFFECTED))
    runs = itertools.groupby(measured, seen.__contains__)
    ranges = [list(map(str, run)) for is_affected, run in runs if is_affected]
    return Span(
        package,
        list(map(str, seen)),
        [(run[0], run[-1]) for run in ranges],
        next((str(version) for version in reversed(passing) if version < seen[0]), None),
        _first_after(package, having(Verdict.CHANGED), seen[-1]),
        _first_after(package, having(Verdict.FIXED), seen[-1]),
        str(measured[-1]),
    )


def _comparable(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.verdict is not Verdict.INCOMPATIBLE]


def _versions(package: str, entries: Sequence[Entry]) -> list[Version]:
    return sorted({Version(entry.pins[package]) for entry in entries if package in entry.pins})


def _first_after(package: str, entries: Sequence[Entry], last: Version) -> str | None:
    return next((str(version) for version in _versions(package, entries) if version > last), None)
