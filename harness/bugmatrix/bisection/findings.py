"""A whole bisection: the search, then the blame and the commit of each transition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bugmatrix.bisection.blame import Blame, Swap, find_blame
from bugmatrix.bisection.commits import CommitFinder, Culprit
from bugmatrix.bisection.comparison import failures, representative_outcome
from bugmatrix.bisection.search import Axis, Search
from bugmatrix.bisection.source import Source
from bugmatrix.bisection.strategy import INCOMPATIBLE, UNAVAILABLE, OutcomeClass, Pair
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell
from bugmatrix.history.change import Change, change_between
from bugmatrix.verdict.judge import judge, matches
from bugmatrix.verdict.outcome import Measurement, Outcome, Untried, Verdict

Evidence = Literal["run", "cached", "inferred", "none"]


@dataclass(frozen=True)
class Step:
    label: str
    cell: Cell
    evidence: Evidence
    verdict: Verdict | None = None  # None where a bisection was interrupted before it
    sight: OutcomeClass = UNAVAILABLE
    seen: Measurement | Untried | None = None

    @property
    def measurement(self) -> Measurement:
        assert isinstance(self.seen, Measurement)
        return self.seen

    @property
    def outcome(self) -> Outcome:
        return representative_outcome(self.cell.case.symptom, self.measurement)

    @property
    def failed_runs(self) -> int:
        return len(failures(self.cell.case.symptom, self.measurement))

    @property
    def is_unsteady(self) -> bool:
        """Whether its runs differ in more than what the bisection disregards.

        That needn't be the verdict `flaky`: none of them may have shown the symptom.
        """
        if not isinstance(self.seen, Measurement) or self.sight == INCOMPATIBLE:
            return False
        return 0 < self.failed_runs < len(self.seen.outcomes) or len(self.sight) > 1

    @property
    def could_run(self) -> bool:
        """Whether the script got past its imports and had its names, or showed the symptom."""
        if not isinstance(self.seen, Measurement) or self.sight == INCOMPATIBLE:
            return False
        symptom = self.cell.case.symptom
        return any(
            each.origin != "import" or (symptom and matches(symptom, each))
            for each in self.seen.outcomes
        )


@dataclass(frozen=True)
class Transition:
    old: Step
    new: Step
    skipped: list[Step]
    change: Change
    blame: Blame | None  # None where a bisection was interrupted before it
    culprit: Culprit | None


@dataclass(frozen=True)
class Border:
    """Two neighbours of which only one can run the script."""

    old: Step
    new: Step
    skipped: list[Step]
    blame: Blame | None  # None where a bisection was interrupted before it
    culprit: Culprit | None

    @property
    def side(self) -> Literal["lower", "upper"]:
        """The end of the compatible steps at which it lies."""
        return "lower" if self.old.sight == INCOMPATIBLE else "upper"

    @property
    def incompatible(self) -> Step:
        return self.old if self.side == "lower" else self.new

    @property
    def compatible(self) -> Step:
        return self.new if self.side == "lower" else self.old


@dataclass(frozen=True)
class Findings:
    case: Case
    axis: Axis
    steps: list[Step]
    transitions: list[Transition]
    borders: list[Border]
    probes: int
    saw_the_bug: bool
    varying: list[str]  # the types of the errors whose messages differ from run to run
    complete: bool
    coarse: bool
    # The inferred steps, but for days whose environment is the same as that of a measured one.
    guessed: list[Step]

    @property
    def could_run(self) -> bool:
        return any(step.could_run for step in self.steps)


def steps_of(search: Search) -> list[Step]:
    axis, symptom, history = search.axis, search.case.symptom, search.history()
    inferred = history.inferred()
    steps: list[Step] = []
    reproduced = False
    for at, (label, cell) in enumerate(zip(axis.labels, axis.cells, strict=True)):
        seen = search.observed.get(at)
        if isinstance(seen, Measurement):
            verdict = judge(symptom, seen.outcomes, seen.workaround, reproduced)
            # The symptom leads a step's failures, so one run that showed it counts, as in a record.
            reproduced |= bool(symptom and matches(symptom, representative_outcome(symptom, seen)))
            evidence: Evidence = "run" if at in search.ran else "cached"
            steps.append(Step(label, cell, evidence, verdict, history.seen[at], seen))
        elif seen:
            steps.append(Step(label, cell, "none", Verdict.UNAVAILABLE, seen=seen))
        elif at in inferred or at in history.seen:
            before = next(step for step in reversed(steps) if step.evidence != "none")
            steps.append(Step(label, cell, "inferred", before.verdict, before.sight))
        else:
            steps.append(Step(label, cell, "none"))
    return steps


class Bisection:
    def __init__(
        self,
        search: Search,
        source: Source | None,
        announce: Callable[[str], None],
        watch_swap: Callable[[Search, Pair, Swap], None],
    ) -> None:
        self._search, self._source = search, source
        self._announce, self._watch_swap = announce, watch_swap
        self._blames: dict[Pair, Blame] = {}
        self._culprits: dict[Pair, Culprit] = {}
        self._complete = False

    def run(self, every: bool) -> None:
        search = self._search
        while not self._complete:
            search.run(every)
            runs = search.repeats.to_confirm
            self._blames, self._culprits = {}, {}
            for pair in [*search.transitions(), *search.history().borders()]:
                self._explain(pair)
            # Where flakiness first showed only now, all that came before rests on too few runs.
            self._complete = runs == search.repeats.to_confirm

    def _explain(self, pair: Pair) -> None:
        search, source, axis = self._search, self._source, self._search.axis
        span = " to ".join(axis.labels[step] for step in pair)
        if any(search.measurements[step].outcomes[0].kind == "conflict" for step in pair):
            # That side has no environment to mix, or to run a commit in.
            moved = (axis.name,) if axis.noun == "release" else ()
            self._blames[pair] = Blame(moved, moved)
            if source:
                self._culprits[pair] = Culprit(reason="the pins exclude each other on one side")
            return
        if axis.noun == "commit":
            blame = Blame((axis.name,), (axis.name,))
        else:
            self._announce(f"Looking for the package to blame, from {span}.")
            blame = find_blame(search, pair, lambda swap: self._watch_swap(search, pair, swap))
        self._blames[pair] = blame
        if source and source.package in blame.packages:
            self._announce(f"Looking for the commit of {source.package}, from {span}.")
            self._culprits[pair] = culprit = CommitFinder(source, search, pair).find()
            # Commits can part what no two releases could.
            if culprit.commits:
                self._blames[pair] = Blame((source.package,), blame.differing)
            elif culprit.witness:
                self._blames[pair] = blame.without(source.package)
            search.watch(search, None)
        elif source:
            self._culprits[pair] = Culprit(reason=f"{source.package} is not to blame")

    def findings(self) -> Findings:
        """What is known so far. Nothing that is unconfirmed is a transition."""
        search, history = self._search, self._search.history()
        steps, symptom = steps_of(search), search.case.symptom
        transitions = [
            Transition(
                steps[old],
                steps[new],
                steps[old + 1 : new],
                change_between(symptom, steps[old].outcome, steps[new].outcome),
                self._blames.get((old, new)),
                self._culprits.get((old, new)),
            )
            for old, new in search.transitions()
        ]
        borders = [
            Border(
                steps[old],
                steps[new],
                steps[old + 1 : new],
                self._blames.get((old, new)),
                self._culprits.get((old, new)),
            )
            for old, new in history.borders()
        ]
        return Findings(
            search.case,
            search.axis,
            steps,
            transitions,
            borders,
            len(search.ran),
            search.has_seen_the_bug(),
            sorted({each.type.rpartition(".")[2] or each.kind for each in search.lens.varying}),
            self._complete,
            search.coarse,
            [steps[at] for at in sorted(history.inferred())],
        )
