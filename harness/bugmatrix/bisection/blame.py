"""Which of the packages that differ across a transition made the difference."""

import importlib.metadata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bugmatrix.bisection.isolate import Mixture, Side, isolate
from bugmatrix.bisection.metadata import installed
from bugmatrix.bisection.search import Search
from bugmatrix.bisection.sights import is_unsteady
from bugmatrix.bisection.strategy import Pair
from bugmatrix.case.model import Pins
from bugmatrix.cells import Cell, named_packages
from bugmatrix.environment import era
from bugmatrix.environment.accelerators import extras_of
from bugmatrix.environment.knowledge import knowledge
from bugmatrix.errors import Unavailable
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


def find_blame(search: Search, pair: Pair, watch: Callable[[Swap], None]) -> Blame:
    cells = [search.axis.cells[step] for step in pair]
    old, new = (search.measurements[step].versions for step in pair)
    differing = _by_likelihood(search, [n for n in old.keys() & new.keys() if old[n] != new[n]])
    if len(differing) <= 1:
        # A package that only one side has comes and goes with the one that requires it.
        names = tuple(differing or sorted(old.keys() ^ new.keys()))
        return Blame(names, names)
    ties = dict(_ties(cells[0], old, new, search.pool.log))
    ties = {(b, a): why for (a, b), why in ties.items()} | dict(
        _ties(cells[1], new, old, search.pool.log)
    )
    ties = {tie: why for tie, why in ties.items() if set(tie) <= set(differing)}
    swaps: list[Swap] = []

    def side_of(taken: Mixture) -> Side | None:
        versions = new | old | {name: new[name] for name in taken}
        seen = _measure(search, _mixed(cells, versions))
        swaps.append(Swap(taken, seen, _side(search, pair, seen, versions)))
        watch(swaps[-1])
        return swaps[-1].side

    low, high = isolate(differing, ties, side_of)
    return Blame(
        tuple(name for name in differing if name in high - low),
        tuple(differing),
        tuple(why for tie, why in ties.items() if set(tie) <= high - low),
        tuple(swap for swap in swaps if low < swap.taken < high),
    )


def _by_likelihood(search: Search, names: list[str]) -> list[str]:
    pair = knowledge().pair
    likely = [search.axis.name, *named_packages(search.case), pair.leader, pair.companion]
    return [name for name in dict.fromkeys([*likely, *sorted(names)]) if name in names]


def _ties(cell: Cell, own: Pins, other: Pins, log: Path) -> Iterator[tuple[tuple[str, str], str]]:
    """((a, b), why), where a as the cell has it refuses b as the other side has it.

    This only spares installs that are bound to fail: the resolver has the last word.
    """
    try:
        with installed(cell, log) as distributions:
            needs = {name: _requirements(each) for name, each in distributions.items()}
    except Unavailable:
        return
    pair = knowledge().pair
    setting = {"python_full_version": own["python"], "python_version": era.minor(own["python"])}
    extras = {"", *extras_of(cell.spec)}
    for name, requirements in needs.items():
        for needed in requirements:
            wanted, limits = canonicalize_name(needed.name), needed.specifier
            marker = needed.marker
            applies = not marker or any(marker.evaluate(setting | {"extra": e}) for e in extras)
            if applies and wanted in other and not limits.contains(other[wanted], True):
                yield (name, wanted), f"{name} {own[name]} requires {wanted}{limits}"
    if {pair.leader, pair.companion} <= own.keys() & other.keys():
        leader, companion = own[pair.leader], other[pair.companion]
        if not pair.fits(leader, companion):
            why = f"{pair.leader} {leader} refuses {pair.companion} {companion}"
            yield (pair.leader, pair.companion), why


def _requirements(distribution: importlib.metadata.Distribution) -> list[Requirement]:
    python = distribution.metadata.get_all("Requires-Python") or []
    found = []
    for text in [*(distribution.requires or ()), *(f"python{each}" for each in python)]:
        try:
            found.append(Requirement(text))
        except InvalidRequirement:
            continue  # Old packages have some that only the resolver is lenient with.
    return found


def _mixed(cells: list[Cell], versions: Pins) -> Cell:
    """Those that the resolver must be told of are pinned, and the rest held in case of need."""
    pair, spec = knowledge().pair, cells[1].spec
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


def _side(search: Search, pair: Pair, seen: Measurement | Untried, wanted: Pins) -> Side | None:
    if isinstance(seen, Untried) or any(wanted.get(n, v) != v for n, v in seen.versions.items()):
        return None
    return search.side(pair, seen)
