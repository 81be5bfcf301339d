"""Which of the packages that differ across a transition made the difference."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from bugmatrix.bisection.comparison import is_unsteady
from bugmatrix.bisection.isolate import Mixture, Side, between, isolate
from bugmatrix.bisection.search import Search
from bugmatrix.bisection.strategy import Pair
from bugmatrix.bisection.ties import find_ties
from bugmatrix.case.model import Pins
from bugmatrix.cells import Cell, named_packages
from bugmatrix.environment.rules import rules
from bugmatrix.verdict.outcome import Measurement, Untried


@dataclass(frozen=True)
class Swap:
    """A mixture of the two environments that was tried."""

    taken: Mixture  # from the new side
    seen: Measurement | Untried
    side: Side | None


@dataclass(frozen=True)
class Blame:
    packages: tuple[str, ...]
    differing: tuple[str, ...]  # all that differ
    ties: tuple[str, ...] = ()  # the requirements that keep those to blame together
    unresolved: tuple[Swap, ...] = ()  # the swaps that might have parted them
    gave_up: bool = False  # with mixtures left that might have parted them

    def without(self, package: str) -> "Blame":
        """Return the blame once a package is cleared. One that is blamed alone stays so."""
        others = tuple(name for name in self.packages if name != package)
        if len(others) == 1:
            return Blame(others, self.differing)
        return dataclasses.replace(self, packages=others or self.packages)


def find_blame(search: Search, pair: Pair, watch: Callable[[Swap], None]) -> Blame:
    cells = [search.axis.cells[step] for step in pair]
    old, new = (search.measurements[step].versions for step in pair)
    differing = _by_likelihood(search, [n for n in old.keys() & new.keys() if old[n] != new[n]])
    if len(differing) <= 1:
        # A package that only one side has comes and goes with the one that requires it.
        names = tuple(differing or sorted(old.keys() ^ new.keys()))
        return Blame(names, names)
    ties = find_ties(cells, old, new, differing)
    swaps: list[Swap] = []

    def side_of(taken: Mixture) -> Side | None:
        versions = new | old | {name: new[name] for name in taken}
        seen = _as_asked(_measure(search, _mixed(cells, versions)), versions)
        swaps.append(Swap(taken, seen, search.side(pair, seen)))
        watch(swaps[-1])
        return swaps[-1].side

    low, high = isolate(differing, ties, side_of)
    tried = {swap.taken for swap in swaps}
    return Blame(
        tuple(name for name in differing if name in high - low),
        tuple(differing),
        tuple(why for tie, why in ties.items() if set(tie) <= high - low),
        tuple(swap for swap in swaps if low < swap.taken < high),
        gave_up=any(each not in tried for each in between(low, high, differing, ties)),
    )


def _by_likelihood(search: Search, names: list[str]) -> list[str]:
    pair = rules().pair
    likely = [search.axis.name, *named_packages(search.case), pair.leader, pair.companion]
    return [name for name in dict.fromkeys([*likely, *sorted(names)]) if name in names]


def _mixed(cells: list[Cell], versions: Pins) -> Cell:
    """Those that the resolver must be told of are pinned, and the rest held in case of need."""
    pair, spec = rules().pair, cells[1].spec
    pinned = [*spec.pins, "python", pair.leader, pair.companion]
    pins = {name: versions[name] for name in pinned if name in versions}
    held = {name: version for name, version in versions.items() if name not in pins}
    return replace(cells[1], spec=replace(spec, pins=pins, held=held))


def _measure(search: Search, cell: Cell) -> Measurement | Untried:
    repeats = search.repeats
    runs = repeats.to_confirm if repeats.raised else max(repeats.at_first, 2)
    ((_, seen, _),) = search.pool.measure([repeats.job(cell, runs)])
    if isinstance(seen, Measurement):
        repeats.raised |= is_unsteady(cell.case.symptom, seen)
    return seen


def _as_asked(seen: Measurement | Untried, wanted: Pins) -> Measurement | Untried:
    """Return the measurement, unless it is not of the mixture that was asked for."""
    if isinstance(seen, Untried):
        return seen
    if seen.outcomes[0].kind == "conflict":
        return Untried(seen.outcomes[0].message, impossible=True)
    for name, version in seen.versions.items():
        if wanted.get(name, version) != version:
            reason = f"it resolves to {name} {version} in place of {wanted[name]}"
            return Untried(reason, impossible=True)
    return seen
