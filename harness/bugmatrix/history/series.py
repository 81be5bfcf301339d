"""What the cells of a case say of each release of one package. Pure."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bugmatrix.case.model import COMPILE_ONLY, Case, Pins
from bugmatrix.history.change import Evidence
from bugmatrix.record.model import Entry, Source, parsed
from bugmatrix.verdict.agreement import agree, is_among
from bugmatrix.verdict.outcome import AFFECTED, PASSING, Verdict

# Of several cells of one release, the first in this order speaks for it.
_WORST_FIRST = (*AFFECTED, Verdict.CHANGED, *PASSING, Verdict.INCOMPATIBLE)


def end_alike(one: Entry, other: Entry) -> bool:
    """Say whether two cells both pass, or fail with the same error.

    A cell with several errors need not have met each of them, so one in common is enough.
    """
    if agree(one.outcome, other.outcome):
        return True
    failures = [each for each in one.outcomes if not each.passed]
    return one.verdict is other.verdict and any(is_among(e, other.outcomes) for e in failures)


class Column(NamedTuple):
    """Cells are evidence only for others of their column."""

    platform: str
    backend: str
    source: Source

    @property
    def only_compiles(self) -> bool:
        return self.backend in COMPILE_ONLY


class ReleaseStatus(NamedTuple):
    evidence: Evidence
    verdict: Verdict | None = None
    entries: tuple[Entry, ...] = ()  # those that it rests on, the one that speaks for it first
    depends: bool = False  # It passes beside some versions of another package, and not others.

    @property
    def is_known(self) -> bool:
        """Whether it says anything about the bug."""
        is_fresh = self.evidence in ("measured", "inferred")
        return is_fresh and self.verdict is not Verdict.INCOMPATIBLE

    @property
    def passes(self) -> bool:
        return self.is_known and self.verdict in PASSING

    @property
    def has_the_bug(self) -> bool:
        return self.is_known and self.verdict in AFFECTED

    @property
    def failure(self) -> Entry | None:
        """The cell that has its error. None between two releases that word theirs differently."""
        if not self.is_known or self.passes:
            return None
        is_one = self.evidence == "measured" or end_alike(self.entries[0], self.entries[-1])
        return self.entries[0] if is_one else None

    def __str__(self) -> str:
        if self.verdict is None:
            return "not tried"
        word = f"{self.verdict}{' with some versions' if self.depends else ''}"
        if self.evidence == "stale":
            return f"stale (was {word})"
        return f"{word} (inferred)" if self.evidence == "inferred" else word


NOT_TRIED = ReleaseStatus("none")


class Releases:
    """The versions of a package that some case or record names, oldest first."""

    def __init__(self, versions: Iterable[str]) -> None:
        spellings = sorted(set(versions))
        ordered = sorted({parsed(text) for text in spellings})
        places = {version: place for place, version in enumerate(ordered)}
        self.names = list(map(str, ordered))
        self.place = {text: places[parsed(text)] for text in spellings}


@dataclass(frozen=True)
class Series:
    package: str
    column: Column
    held: Pins | None  # the other pins of its cells; None where it has all cells of the column
    states: Sequence[ReleaseStatus]  # one for each of the package's Releases

    def known(self) -> list[int]:
        """The releases that were measured, and say something about the bug."""
        return [i for i, s in enumerate(self.states) if s.evidence == "measured" and s.is_known]


def state_of(case: Case, entries: Sequence[Entry]) -> ReleaseStatus:
    """Of the cells that one release has."""
    fresh = [entry for entry in entries if entry.is_fresh(case)]
    if len(fresh) == 1:
        return ReleaseStatus("measured", fresh[0].verdict, tuple(fresh))
    ordered = sorted(fresh or entries, key=lambda entry: _WORST_FIRST.index(entry.verdict))
    verdict = ordered[0].verdict
    depends = verdict not in PASSING and any(entry.verdict in PASSING for entry in ordered)
    return ReleaseStatus("measured" if fresh else "stale", verdict, tuple(ordered), depends)


def states_along(
    case: Case, releases: Releases, cells: Mapping[str, list[Entry]]
) -> list[ReleaseStatus]:
    """A version with no entries is one that the matrix names. Nothing is inferred for it."""
    at: dict[int, list[Entry]] = {}
    for version, entries in cells.items():
        at.setdefault(releases.place[version], []).extend(entries)
    states = [NOT_TRIED] * len(releases.names)
    for place, entries in at.items():
        states[place] = state_of(case, entries) if entries else NOT_TRIED
    for low, high in itertools.pairwise(sorted(at)):
        if high - low > 1:
            states[low + 1 : high] = [_between(states[low], states[high])] * (high - low - 1)
    return states


def _between(old: ReleaseStatus, new: ReleaseStatus) -> ReleaseStatus:
    agree = (old.passes and new.passes) or old.verdict == new.verdict
    if not (old.is_known and new.is_known and agree):
        return NOT_TRIED
    sides = (old.entries[0], new.entries[0])
    return ReleaseStatus("inferred", old.verdict, sides, old.depends or new.depends)
