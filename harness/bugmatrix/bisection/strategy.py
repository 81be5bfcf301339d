"""Which steps of a history to try next, and what those that were tried show. Pure.

A step is a release, a day or a commit, and is known here only by its position.
"""

import heapq
import itertools
import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# What a step showed. A flaky one can show several things, and is like any step that shares one.
OutcomeClass = frozenset[Hashable]
UNAVAILABLE: OutcomeClass = frozenset()
INCOMPATIBLE: OutcomeClass = frozenset({"incompatible"})

Pair = tuple[int, int]

# The probes that a search spends even if it needs fewer, so a range of this size is run whole.
BUDGET = 12


def alike(one: OutcomeClass, other: OutcomeClass) -> bool:
    return not one.isdisjoint(other)


@dataclass(frozen=True)
class History:
    size: int
    seen: Mapping[int, OutcomeClass]

    @property
    def untried(self) -> list[int]:
        return [step for step in range(self.size) if step not in self.seen]

    @property
    def measured(self) -> list[int]:
        return sorted(step for step, sight in self.seen.items() if sight != UNAVAILABLE)

    @property
    def comparable(self) -> list[int]:
        return [step for step in self.measured if self.seen[step] != INCOMPATIBLE]

    def untried_in(self, pair: Pair) -> list[int]:
        return [step for step in range(pair[0] + 1, pair[1]) if step not in self.seen]

    def differing(self, steps: Sequence[int]) -> list[Pair]:
        pairs = itertools.pairwise(steps)
        return [(old, new) for old, new in pairs if not alike(self.seen[old], self.seen[new])]

    def transitions(self) -> list[Pair]:
        """Steps that differ, with nothing between them that could be compared or is untried."""
        return [pair for pair in self.differing(self.comparable) if not self.untried_in(pair)]

    def borders(self) -> list[Pair]:
        """Return the neighbours of which one is incompatible and the other can be compared."""
        return [
            pair
            for pair in self.differing(self.measured)
            if any(self.seen[step] == INCOMPATIBLE for step in pair) and not self.untried_in(pair)
        ]

    def inferred(self) -> dict[int, int]:
        """Each untried step that lies between two that are alike, with the older of those."""
        return {
            step: old
            for old, new in itertools.pairwise(self.measured)
            if alike(self.seen[old], self.seen[new])
            for step in self.untried_in((old, new))
        }


def reach_within(budget: int, size: int, most: int) -> int:
    """Return the closest spacing of a survey that leaves enough probes to narrow one transition.

    Even a short range is surveyed at every other step. What is left of the budget takes the rest.
    """

    def cost(reach: int) -> int:
        return math.ceil((size - 1) / reach) + 1 + math.ceil(math.log2(reach))

    return next((reach for reach in range(2, most) if cost(reach) <= budget), most)


def next_steps(
    history: History, hints: Collection[int], reach: int, sweep: int, budget: int = 0
) -> list[int]:
    """Return the steps that all have to be tried, whatever each shows; none, when it is done.

    No `reach` steps in a row stay untried. Once nothing is left to narrow down, more are taken from
    wherever least is known: `sweep` of them, or else what is left of the budget.
    """
    return (
        _survey(history, hints, reach)
        or _narrowing(history)
        or list(itertools.islice(_spread_out(history), sweep or _left_of(budget, history)))
    )


def _left_of(budget: int, history: History) -> int:
    """Return the unspent probes. Each transition after the first earns half a budget more.

    An outcome that has changed twice is likely to have changed again.
    """
    further = max(0, len(history.transitions()) - 1)
    return max(0, budget + further * (budget // 2) - len(history.measured))


def likely_next(history: History, trying: Collection[int], sweep: int) -> list[int]:
    """What may be wanted after the steps that are being tried."""
    if gaps := _gaps(history):
        halves = [
            [step for step in gap if (step < tried) == below]
            for gap in gaps
            for tried in set(gap).intersection(trying)
            for below in (True, False)
        ]
        return [_middle(half) for half in (set(h).difference(trying) for h in halves) if half]
    later = (step for step in _spread_out(history) if step not in trying)
    return list(itertools.islice(later, sweep if history.measured else 0))


def _survey(history: History, hints: Collection[int], reach: int) -> list[int]:
    """The hints, both ends, and enough of the steps between."""
    untried, measured = history.untried, history.measured
    chosen = set(untried).intersection(hints)
    if untried and (not measured or untried[0] < measured[0]):
        chosen.add(untried[0])
    if untried and (not measured or untried[-1] > measured[-1]):
        chosen.add(untried[-1])
    for pair in itertools.pairwise(sorted([*chosen, *measured])):
        gap = history.untried_in(pair)
        parts = math.ceil((len(gap) + 1) / reach)
        chosen |= {gap[(len(gap) + 1) * part // parts - 1] for part in range(1, parts)}
    return sorted(chosen)


def _gaps(history: History) -> list[list[int]]:
    """The untried steps between those that differ.

    Within a transition even a run of incompatible steps is tried whole: one that works among
    them would be its true side.
    """
    pairs = history.differing(history.measured)
    pairs += [
        inner
        for outer in history.differing(history.comparable)
        for inner in itertools.pairwise(s for s in history.measured if outer[0] <= s <= outer[1])
    ]
    return [gap for pair in sorted(set(pairs)) if (gap := history.untried_in(pair))]


def _narrowing(history: History) -> list[int]:
    return [_middle(gap) for gap in _gaps(history)]


def _spread_out(history: History) -> Iterator[int]:
    """Every untried step, each from the middle of the longest run that is left; newest first."""
    gaps = map(history.untried_in, itertools.pairwise([-1, *history.measured, history.size]))
    heap = sorted((-len(gap), -gap[0], gap) for gap in gaps if gap)
    while heap:
        gap = heapq.heappop(heap)[2]
        middle = len(gap) // 2
        yield gap[middle]
        for half in filter(None, (gap[:middle], gap[middle + 1 :])):
            heapq.heappush(heap, (-len(half), -half[0], half))


def _middle(steps: Collection[int]) -> int:
    return sorted(steps)[len(steps) // 2]
