"""Adding cells to a record, and judging them together. Pure."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bugmatrix.case.model import Case
from bugmatrix.record.model import FORMAT, Entry, Record, StandIn
from bugmatrix.verdict.history import Point, Points, parsed
from bugmatrix.verdict.judge import distinct, judge
from bugmatrix.verdict.outcome import Outcome, Verdict


def merge(case: Case, old: Iterable[Entry], new: Iterable[Entry]) -> list[Entry]:
    """New cells take the place of old ones; all are judged again, and sorted."""
    entries = {entry.key: entry for entry in old}
    for entry in new:
        before = entries.get(entry.key)
        if before and before.is_fresh(case):
            entry = _update(case, before, entry)
        entries[entry.key] = entry
    return rejudge(case, [entries[key] for key in sorted(entries)])


def _update(case: Case, old: Entry, new: Entry) -> Entry:
    """What only reads differently, like the digits of a wrong value, must leave no diff."""
    if len(old.outcomes) > 1 and old.signatures & new.signatures:
        # One good run is no evidence that a flaky cell has stopped being so.
        new = replace(new, outcomes=distinct(case.symptom, old.outcomes + new.outcomes))
    elif old.signatures == new.signatures and old.lock == new.lock:
        new = replace(new, outcomes=tuple(map(_steadier, old.outcomes, new.outcomes)))
    if old.blame and old.lock == new.lock and old.signatures & new.signatures:
        new = replace(new, blame=dict(sorted((old.blame | new.blame).items())))
    if old.workaround and new.workaround:
        new = replace(new, workaround=_steadier(old.workaround, new.workaround))
    return new


def _steadier(old: Outcome, new: Outcome) -> Outcome:
    return replace(new, message=old.message) if old.signature == new.signature else new


def rejudge(case: Case, entries: Sequence[Entry]) -> list[Entry]:
    """Verdicts by today's symptom. A stale cell keeps its own, and is evidence for no other."""
    reproducing = Reproducers(case, entries)
    return [judged(case, e, reproducing) if e.is_fresh(case) else e for e in entries]


class Reproducers:
    """The cells that are evidence for a fix."""

    def __init__(self, case: Case, entries: Iterable[Entry]) -> None:
        self.entries = [
            entry
            for entry in entries
            if entry.is_fresh(case)
            and entry.source != "path"
            and judge(case.symptom, entry.outcomes, entry.workaround) is Verdict.REPRODUCES
        ]
        columns: dict[tuple[str, str], list[Point]] = {}
        for entry in self.entries:
            columns.setdefault((entry.platform, entry.backend), []).append(entry.point)
        self._points = {column: Points(points) for column, points in columns.items()}

    def has_older(self, entry: Entry, point: Point) -> bool:
        points = self._points.get((entry.platform, entry.backend))
        return points is not None and points.has_older(point)


def judged(case: Case, entry: Entry, reproducing: Reproducers, point: Point | None = None) -> Entry:
    """`point` is its place among the versions, where the entry itself can't tell."""
    outcomes = distinct(case.symptom, entry.outcomes)
    is_later = outcomes[0].passed and reproducing.has_older(entry, point or entry.point)
    verdict = judge(case.symptom, outcomes, entry.workaround, is_later)
    is_same = verdict is entry.verdict and outcomes == entry.outcomes
    return entry if is_same else replace(entry, outcomes=outcomes, verdict=verdict)


def record_of(case: Case, entries: Sequence[Entry]) -> Record:
    return Record(format=FORMAT, stand_ins=stand_ins(case, entries), cells=tuple(entries))


def stand_ins(case: Case, entries: Sequence[Entry]) -> dict[str, StandIn]:
    """Where the reproducing cell that is nearest to the report differs from it."""

    def gaps(entry: Entry) -> dict[str, tuple[int, ...]]:
        versions = entry.point.versions
        return {
            name: gap
            for name, reported in case.reported.items()
            if name in versions and any(gap := _gap(name, reported, versions[name]))
        }

    def distance(entry: Entry) -> tuple[int, list[tuple[int, ...]]]:
        found = gaps(entry)
        return len(found), sorted(found.values(), reverse=True)

    nearest = min(Reproducers(case, entries).entries, key=distance, default=None)
    if nearest is None:
        return {}
    versions = nearest.point.versions
    return {name: StandIn(case.reported[name], versions[name]) for name in sorted(gaps(nearest))}


def _gap(name: str, reported: str, used: str) -> tuple[int, ...]:
    # A report of "1.14" is met by any 1.14.x, and of Python 3.10.9 by any 3.10.
    parts = parsed(reported).release[: 2 if name == "python" else None]
    return tuple(abs(a - b) for a, b in zip(parts, (*parsed(used).release, 0, 0), strict=False))
