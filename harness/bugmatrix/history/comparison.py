"""What going from one release of a package to another does to the known bugs. Pure.

web/assets/compare.js does the same in a page, and a test holds the two together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.series import Column, ReleaseStatus, Series, end_alike

Effect = Literal["fixes", "brings", "changes", "keeps", "undecided"]
EFFECTS: tuple[Effect, ...] = ("fixes", "brings", "changes", "keeps", "undecided")


@dataclass(frozen=True)
class Difference:
    history: CaseHistory
    line: Series
    old: ReleaseStatus
    new: ReleaseStatus


def candidates(history: CaseHistory, package: str) -> Iterator[list[Series]]:
    """The lines along the package, then the strip, of each column that isn't seen only to pass."""
    columns: dict[Column, list[Series]] = {}
    for line in [*history.lines, *history.strips]:
        if line.package == package and line.column.source == "lock":
            columns.setdefault(line.column, []).append(line)
    for lines in columns.values():
        known = [line.states[place] for line in lines for place in line.known()]
        if not known or not all(state.passes for state in known):
            yield lines


def compare(corpus: Corpus, package: str, first: str, last: str) -> dict[Effect, list[Difference]]:
    low, high = (corpus.releases[package].place[version] for version in (first, last))
    found: dict[Effect, list[Difference]] = {effect: [] for effect in EFFECTS}
    for history in corpus.histories:
        for lines in candidates(history, package):
            sides = [
                Difference(history, line, line.states[low], line.states[high]) for line in lines
            ]
            decided = [each for each in sides if each.old.is_known and each.new.is_known]
            # Where the other pins can be held still, a strip would only blur the answer.
            for each in [each for each in decided if each.line.held is not None] or decided:
                if effect := _effect(each.old, each.new):
                    found[effect].append(each)
            if not decided:
                best = max(sides, key=lambda each: each.old.is_known + each.new.is_known)
                found["undecided"].append(best)
    return found


def _effect(old: ReleaseStatus, new: ReleaseStatus) -> Effect | None:
    if old.passes or new.passes:
        return None if old.passes == new.passes else "brings" if old.passes else "fixes"
    is_reworded = old.failure and new.failure and not end_alike(old.failure, new.failure)
    return "changes" if old.verdict != new.verdict or is_reworded else "keeps"
