"""Where the outcome of a case changes between two recorded cells, and what is to blame. Pure."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from packaging.version import Version

from bugmatrix.case.model import Pins
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.change import Change, change_between
from bugmatrix.history.order import Point, neighbours, runs_of
from bugmatrix.history.series import Series, end_alike
from bugmatrix.record.model import Entry, parsed
from bugmatrix.verdict.outcome import Verdict

# bisected   `bisect --record` tried mixtures of the two environments
# alone      the two locks differ in nothing else
# pinned     it is the pin that moved, and other packages moved with it
Grounds = Literal["bisected", "alone", "pinned"]
Locked = Callable[[Entry], Pins | None]  # all the versions of a cell, if its lock is at hand


@dataclass(frozen=True)
class Transition:
    line: Series
    first: str
    last: str
    old: Entry
    new: Entry
    change: Change
    skipped: list[str]  # the releases between the two that say nothing about the bug
    blame: tuple[str, ...]
    grounds: Grounds
    differing: dict[str, tuple[str, str]]


def transitions_of(history: CaseHistory, locked: Locked) -> list[Transition]:
    pairs = {
        (old.key, new.key): (line, low, high, old, new)
        for line, low, high in _neighbours(history)
        for old, new in [(line.states[low].entries[0], line.states[high].entries[0])]
        if not end_alike(old, new)
    }
    columns = list(history.columns)
    ordered = sorted(
        pairs.values(),
        key=lambda p: (
            columns.index(p[0].column),
            p[0].package != history.package,
            p[0].package,
            p[2],
        ),
    )
    return [_transition(history, *pair, locked) for pair in ordered]


def is_at_transition(entry: Entry, known: Iterable[Entry]) -> bool:
    """Say whether a nearest compatible cell, older or newer, has other outcomes than this one."""
    others = [
        other
        for other in known
        if (other.platform, other.backend) == (entry.platform, entry.backend)
        and other.verdict is not Verdict.INCOMPATIBLE
    ]
    nearest = neighbours(Point.of(entry), [Point.of(other) for other in others])
    return any(others[index].signatures != entry.signatures for index in nearest)


def recorded_edges(entries: Iterable[Entry], package: str, backend: str) -> set[Version]:
    """Return the first and the last release of each run of equal outcomes, stale ones too."""
    known: dict[Version, set[tuple[str, ...]]] = {}
    for entry in entries:
        if entry.backend == backend and entry.source == "lock" and package in entry.pins:
            known.setdefault(parsed(entry.pins[package]), set()).update(entry.signatures)
    return {run[end] for run in runs_of(sorted(known), known.get) for end in (0, -1)}


def _neighbours(history: CaseHistory) -> Iterator[tuple[Series, int, int]]:
    """Those of each line; and those of a strip between which other pins move too."""
    known = [(line, line.known()) for line in history.lines]
    for line, places in known:
        yield from ((line, *pair) for pair in itertools.pairwise(places))
    for strip in history.strips:
        along = strip.package, strip.column
        own = [set(places) for line, places in known if (line.package, line.column) == along]
        for low, high in itertools.pairwise(strip.known()):
            if not any(low in places and high in places for places in own):
                yield strip, low, high


def _transition(
    history: CaseHistory, line: Series, low: int, high: int, old: Entry, new: Entry, locked: Locked
) -> Transition:
    names = history.names(line.package)
    whole = locked(old), locked(new)
    before, after = whole[0] or old.point.versions, whole[1] or new.point.versions
    differing = {
        name: (before[name], after[name])
        for name in sorted(before.keys() & after.keys())
        if before[name] != after[name]
    }
    grounds: Grounds
    if blame := new.blame.get(old.lock or ""):
        grounds = "bisected"
    elif all(whole) and len(differing) == 1:
        blame, grounds = tuple(differing), "alone"
    else:
        moved = [name for name in old.pins | new.pins if name in differing]
        blame, grounds = tuple(dict.fromkeys([line.package, *moved])), "pinned"
    return Transition(
        line,
        names[low],
        names[high],
        old,
        new,
        change_between(history.case.symptom, old.outcome, new.outcome),
        [names[place] for place in range(low + 1, high) if line.states[place].entries],
        blame,
        grounds,
        differing,
    )
