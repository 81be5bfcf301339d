"""Following the strategy along some steps, until every transition is narrowed and confirmed."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bugmatrix.bisection.borders import side_of_border
from bugmatrix.bisection.comparison import OutcomeComparer, failures, is_unsteady
from bugmatrix.bisection.isolate import Side
from bugmatrix.bisection.strategy import (
    BUDGET,
    INCOMPATIBLE,
    History,
    OutcomeClass,
    Pair,
    likely_next,
    next_steps,
)
from bugmatrix.cells import Cell
from bugmatrix.execution.executors.local import LocalExecutor
from bugmatrix.runner.runner import FLAKY_RUNS, Job
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.outcome import Measurement, Untried

USUAL_RUNS = 3
# Most flaky releases show it within this many runs, and are then no side that needs all the rest.
_INTERIM_RUNS = 8


@dataclass
class Repeats:
    """How many runs it takes to believe an outcome. One bisection has one such rule throughout."""

    asked: int | None = None
    raised: bool = False

    @property
    def at_first(self) -> int:
        return self.asked or 1

    @property
    def to_confirm(self) -> int:
        return max(self.asked, 2) if self.asked else FLAKY_RUNS if self.raised else USUAL_RUNS

    def next_for(self, seen: Measurement) -> int:
        """Return how many runs a side is to have next, on its way to being confirmed."""
        is_early = not self.asked and not seen.has_runs(_INTERIM_RUNS)
        return min(self.to_confirm, _INTERIM_RUNS) if is_early else self.to_confirm

    def job(self, cell: Cell, runs: int, known: Measurement | None = None) -> Job:
        return Job(
            cell, to_confirm=known, runs=runs, timeout_retries=max(self.asked or 0, FLAKY_RUNS)
        )


@dataclass(frozen=True)
class Axis:
    """What a search goes along."""

    name: str  # of the package; along days, of the chief suspect if there is one
    noun: Literal["release", "day", "commit"]
    labels: Sequence[str]
    cells: Sequence[Cell]
    reach: int  # no run of this many steps stays untried
    hints: Collection[int] = ()
    absent: dict[int, Untried] = field(default_factory=dict)  # known without trying
    yanked: dict[str, int] = field(default_factory=dict)  # left out, each before that step

    @property
    def prefix(self) -> str:
        """What goes before a label."""
        return {"release": f"{self.name} ", "day": "", "commit": "commit "}[self.noun]


class Search:
    """`watch` hears of the steps that are about to be run, and of each that has ended."""

    budget = BUDGET

    def __init__(
        self,
        axis: Axis,
        pool: LocalExecutor,
        repeats: Repeats,
        watch: Callable[["Search", int | None], None] = lambda *_: None,
        coarse: bool = False,
    ) -> None:
        self.coarse = coarse
        self.axis, self.pool, self.repeats, self.watch = axis, pool, repeats, watch
        self.case = axis.cells[0].case
        self.observed: dict[int, Measurement | Untried] = dict(axis.absent)
        self.ran: set[int] = set()  # as against those that the cache answered for
        self.running: set[int] = set()

    def run(self, every: bool = False) -> None:
        for step, cell in enumerate(self.axis.cells):
            if step not in self.observed and (known := self.pool.get_cached(cell)):
                self._note(step, known)
        while True:
            history = self.history()
            sweep = history.size if every else self._sweep()
            # Repeats come first: one that disagrees moves the transitions.
            runs = self._doubtful(history)
            if not runs:
                steps = next_steps(history, self.axis.hints, self.axis.reach, sweep, self.budget)
                runs = dict.fromkeys(steps, self.repeats.at_first) or self._doubtful_ends(history)
            if not runs:
                return
            self._measure(runs, likely_next(history, runs, sweep))

    @property
    def measurements(self) -> dict[int, Measurement]:
        return {
            s: seen for s, seen in sorted(self.observed.items()) if isinstance(seen, Measurement)
        }

    @property
    def lens(self) -> OutcomeComparer:
        return OutcomeComparer.of(self.case.symptom, self.measurements.values(), self.coarse)

    def history(self) -> History:
        lens, measured = self.lens, self.measurements
        seen = {step: self._sight(lens, each) for step, each in self.observed.items()}
        # Between two days with the same environment, nothing was released that concerns it.
        for old, new in itertools.pairwise(measured):
            if self._is_same(old, new):
                seen = dict.fromkeys(range(old, new), seen[old]) | seen
        return History(len(self.axis.cells), seen)

    def transitions(self) -> list[Pair]:
        """Those that are confirmed, which after `run` is all."""
        history = self.history()
        doubtful = self._doubtful(history).keys()
        return [pair for pair in history.transitions() if doubtful.isdisjoint(pair)]

    def side(self, pair: Pair, seen: Measurement | Untried) -> Side | None:
        """Return the side of a transition or a border that a mixture or a commit behaves like."""
        lens, (old, new) = self.lens, (self.measurements[step] for step in pair)
        if INCOMPATIBLE in (lens.sight(old), lens.sight(new)):
            return side_of_border(lens, seen, old, new)
        return lens.side(seen, old, new)

    def has_seen_the_bug(self) -> bool:
        symptom, measured = self.case.symptom, self.measurements
        return any(
            not symptom or matches(symptom, failure)
            for step in measured.keys() & self.history().comparable
            for failure in failures(symptom, measured[step])
        )

    def _sight(self, lens: OutcomeComparer, seen: Measurement | Untried) -> OutcomeClass:
        return lens.sight(seen)

    def _sweep(self) -> int:
        return 0 if self.has_seen_the_bug() else self.pool.workers

    def _doubtful(self, history: History) -> dict[int, int]:
        """The steps that have had too few runs, and how many they need."""
        measured = self.measurements
        needed = dict.fromkeys(measured, self.repeats.at_first)
        sides = [step for pair in history.transitions() for step in pair]
        needed |= {step: self.repeats.next_for(measured[step]) for step in sides}
        return {step: runs for step, runs in needed.items() if not measured[step].has_runs(runs)}

    def _doubtful_ends(self, history: History) -> dict[int, int]:
        """Return the runs that the ends lack, where no transition has had any step repeated.

        Single runs that all agree may owe that to the one hash seed which they share.
        """
        measured, inside = self.measurements, history.comparable
        ends = [] if history.transitions() else inside[:1] + inside[-1:]
        needed = {step: self.repeats.next_for(measured[step]) for step in ends}
        return {
            step: runs
            for step, runs in needed.items()
            if not measured[step].has_runs(runs)
            and not is_unsteady(self.case.symptom, measured[step])
        }

    def _measure(self, runs: dict[int, int], likely: Sequence[int]) -> None:
        cells, measured, steps = self.axis.cells, self.measurements, list(runs)
        jobs = [self.repeats.job(cells[step], runs[step], measured.get(step)) for step in steps]
        self.running = set(steps)
        self.watch(self, None)
        for number, seen, cached in self.pool.measure(jobs, [cells[step] for step in likely]):
            step = steps[number]
            self.running.discard(step)
            if isinstance(seen, Measurement) and not cached:
                self.ran.add(step)
            self._note(step, seen)
            self.watch(self, step)

    def _note(self, step: int, seen: Measurement | Untried) -> None:
        self.observed[step] = seen
        if isinstance(seen, Measurement):
            self.repeats.raised |= is_unsteady(self.case.symptom, seen)
            twins = {s: m for s, m in self.measurements.items() if self._is_same(s, step)}
            fullest = max(twins.values(), key=lambda each: len(each.outcomes), default=seen)
            self.observed |= dict.fromkeys(twins, fullest)

    def _is_same(self, one: int, other: int) -> bool:
        """Whether two measured steps ran the same code in the same environment."""
        cells, first, second = self.axis.cells, self.observed[one], self.observed[other]
        assert isinstance(first, Measurement)
        assert isinstance(second, Measurement)
        is_dated = cells[one].spec.as_of is not None
        return is_dated and first.lock is not None and first.lock == second.lock
