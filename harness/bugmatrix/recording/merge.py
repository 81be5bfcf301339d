"""Adding cells to a record, and judging them together. Pure."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bugmatrix.case.model import Case
from bugmatrix.history.order import Point, Points, parsed
from bugmatrix.record.model import FORMAT, Entry, Record, StandIn
from bugmatrix.verdict.agreement import agree, is_among
from bugmatrix.verdict.judge import distinct, judge, shows_symptom
from bugmatrix.verdict.outcome import Outcome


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
    """Keep what still holds of an old entry, so that the digits of a wrong value leave no diff."""
    before = distinct(case.symptom, old.outcomes)
    overlaps = any(is_among(each, before) for each in new.outcomes)
    outcomes = list(new.outcomes)
    if old.lock == new.lock:
        outcomes = [_steadier(case, before, each) for each in outcomes]
    if len(before) > 1 and overlaps:
        # One run is no evidence that a cell has stopped giving its other outcomes.
        outcomes += [each for each in before if not _counterpart(case, each, outcomes)]
    new = replace(new, outcomes=tuple(outcomes))
    if old.blame and old.lock == new.lock and overlaps:
        new = replace(new, blame=dict(sorted((old.blame | new.blame).items())))
    if old.workaround and new.workaround:
        new = replace(new, workaround=_steadier(case, [old.workaround], new.workaround))
    return new


def _steadier(case: Case, before: Sequence[Outcome], new: Outcome) -> Outcome:
    """Return an outcome with the message that it had before, unless that changes its meaning."""
    if not (old := _counterpart(case, new, before)):
        return new
    kept = replace(new, message=old.message, varies=old.varies or new.varies)
    return kept if _shows(case, kept) == _shows(case, new) else new


def _counterpart(case: Case, one: Outcome, others: Iterable[Outcome]) -> Outcome | None:
    alike = (each for each in others if agree(one, each))
    return next((each for each in alike if _shows(case, each) == _shows(case, one)), None)


def _shows(case: Case, outcome: Outcome) -> bool:
    return shows_symptom(case.symptom, [outcome])


def rejudge(case: Case, entries: Sequence[Entry]) -> list[Entry]:
    """Verdicts by today's symptom. A stale cell keeps its own, and is evidence for no other."""
    reproducing = Reproducers(case, entries)
    return [judged(case, e, reproducing) if e.is_fresh(case) else e for e in entries]


class Reproducers:
    """The cells that are evidence for a fix: those that showed the symptom, in any run."""

    def __init__(self, case: Case, entries: Iterable[Entry]) -> None:
        self.entries = [
            entry
            for entry in entries
            if entry.is_fresh(case)
            and entry.source != "path"
            and shows_symptom(case.symptom, entry.outcomes)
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
    if len(outcomes) > 1 and shows_symptom(case.symptom, outcomes):
        # The first failure stands for the cell, so an unrelated one goes last.
        outcomes = tuple(sorted(outcomes, key=lambda each: not (each.passed or _shows(case, each))))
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
