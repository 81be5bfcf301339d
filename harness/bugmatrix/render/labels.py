"""The words and marks that every form of the report shares."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from bugmatrix.case.model import Case
from bugmatrix.history.comparison import Difference, Effect
from bugmatrix.history.series import ReleaseStatus, Series
from bugmatrix.history.transitions import Transition
from bugmatrix.render.text import listing, named
from bugmatrix.verdict.outcome import Verdict

MARKS = {
    Verdict.REPRODUCES: "✕",
    Verdict.FAILS: "✕",
    Verdict.FLAKY: "≈",
    Verdict.CHANGED: "▲",
    Verdict.FIXED: "✓",
    Verdict.PASSES: "✓",
    Verdict.UNAFFECTED: "○",
    Verdict.INCOMPATIBLE: "⊘",
    None: "·",
}
HEADINGS: dict[Effect, str] = {
    "fixes": "Fixes",
    "brings": "Brings",
    "changes": "Changes",
    "keeps": "Fails on both",
    "undecided": "The records can't tell",
}
ONLY_COMPILED = "compiled, and not run"


class ReleaseRange(NamedTuple):
    """Releases in a row that look alike."""

    start: int
    length: int
    state: ReleaseStatus

    def span(self, names: list[str]) -> str:
        first, last = names[self.start], names[self.start + self.length - 1]
        return first if self.length == 1 else f"{first} to {last}"


def stretches(line: Series) -> Iterator[ReleaseRange]:
    start = 0
    for _, run in itertools.groupby(line.states, lambda s: (s.evidence, s.verdict, s.depends)):
        states = list(run)
        yield ReleaseRange(start, len(states), states[0])
        start += len(states)


def setting(line: Series) -> str:
    """What sets a line apart from the case's others, if anything does."""
    backend = line.column.backend
    parts = [] if backend == "cpu" else [f"on {backend}"]
    parts += [ONLY_COMPILED] if line.column.only_compiles else []
    parts += ["other pins differ too"] if line.held is None else []
    return "; ".join(parts + ([f"with {named(line.held)}"] if line.held else []))


def address(case: Case) -> str | None:
    """Its report, if that is a page on the web and nothing else."""
    is_page = re.fullmatch(r"https?://[\w.-]+(?:[/:][\w./:#?&=%+~@!,-]*)?", case.report or "", re.A)
    return case.report if is_page else None


def paragraphs(case: Case) -> list[str]:
    """The cause, which follows the title."""
    cause = case.docstring.partition("\n")[2]
    return [" ".join(each.split()) for each in cause.split("\n\n") if each.strip()]


def blame(transition: Transition) -> tuple[str, str]:
    """The packages with their versions, and how sure that is."""
    differing = transition.differing
    moves = [
        f"{name} {' → '.join(differing[name])}" if name in differing else name
        for name in transition.blame
    ]
    others = [name for name in differing if name not in transition.blame]
    more = [f"{len(others) - 5} more"] if len(others) > 6 else []
    also = listing(others[:5] + more if more else others)
    grounds = {
        "bisected": "A bisection tried mixtures of the two environments.",
        "alone": "The two environments differ in nothing else.",
        "pinned": f"Not tried alone{f': {also} moved too' if also else ''}.",
    }
    return listing(moves), grounds[transition.grounds]


def move(difference: Difference) -> str:
    return f"{difference.old} → {difference.new}"
