"""The smallest part of a difference that flips an outcome. Pure.

This is delta debugging from both ends. A mixture is the set of the packages that it takes from the
new side. The search keeps one mixture that behaves like the old side and a larger one that behaves
like the new, and moves them together.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal

Mixture = frozenset[str]
Side = Literal["old", "new"]
# (a, b): no mixture can take a from the new side and b from the old.
Ties = Collection[tuple[str, str]]


# Each mixture is an environment to build. One culprit among 100 packages takes 8 that tell.
MOST_MIXTURES = 12
MOST_MISSES = 4


def isolate(
    packages: Sequence[str], ties: Ties, side_of: Callable[[Mixture], Side | None]
) -> tuple[Mixture, Mixture]:
    """Return the two closest mixtures that behave differently. The likeliest package is first.

    `side_of` gives None for a miss: a mixture that can't be had, or that behaves like neither side.
    The search gives up after `MOST_MIXTURES`, or after `MOST_MISSES` in a row.
    """
    old, new = frozenset[str](), frozenset(packages)
    tried: set[Mixture] = set()
    misses = 0
    while len(tried) < MOST_MIXTURES and misses < MOST_MISSES:
        mixture = next(
            (each for each in between(old, new, packages, ties) if each not in tried), None
        )
        if mixture is None:
            break
        tried.add(mixture)
        if side := side_of(mixture):
            old, new = (mixture, new) if side == "old" else (old, mixture)
        misses = 0 if side else misses + 1
    return old, new


def between(old: Mixture, new: Mixture, packages: Sequence[str], ties: Ties) -> Iterator[Mixture]:
    """Yield the mixtures between two that the ties allow, in the order in which to try them."""
    backwards = [(b, a) for a, b in ties]
    for part in _parts([name for name in packages if name in new - old], packages[:1]):
        for mixture in (old | _closure(part, ties), new - _closure(part, backwards)):
            if old < mixture < new:
                yield mixture


def _parts(names: list[str], suspect: Sequence[str]) -> Iterator[Sequence[str]]:
    """The chief suspect alone; then halves, quarters and so on."""
    if names[:1] == suspect:
        yield suspect
    size = len(names)
    while size > 1:
        size = (size + 1) // 2
        yield from (names[start : start + size] for start in range(0, len(names), size))


def _closure(part: Sequence[str], ties: Ties) -> Mixture:
    """With all that has to move when they do."""
    moved = list(part)
    for name in moved:  # grows as it is read
        moved += [b for a, b in ties if a == name and b not in moved]
    return frozenset(moved)
