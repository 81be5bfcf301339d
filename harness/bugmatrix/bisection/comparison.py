"""What a measurement shows to a bisection. Pure."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from bugmatrix.bisection.isolate import Side
from bugmatrix.bisection.strategy import INCOMPATIBLE, UNAVAILABLE, OutcomeClass, alike
from bugmatrix.case.model import Symptom
from bugmatrix.history.change import Change, change_between
from bugmatrix.verdict.agreement import agree
from bugmatrix.verdict.judge import distinct, judge, matches
from bugmatrix.verdict.outcome import Measurement, Outcome, Untried, Verdict


def failures(symptom: Symptom | None, seen: Measurement) -> list[Outcome]:
    """Those of each run that had one, the symptom's first."""
    outcomes = [distinct(symptom, [outcome])[0] for outcome in seen.outcomes]
    failed = [outcome for outcome in outcomes if not outcome.passed]
    return sorted(failed, key=lambda outcome: not (symptom and matches(symptom, outcome)))


def representative_outcome(symptom: Symptom | None, seen: Measurement) -> Outcome:
    """The outcome that stands for them all. A bug that shows in one run of many is there."""
    return next(iter(failures(symptom, seen)), Outcome("pass"))


def is_unsteady(symptom: Symptom | None, seen: Measurement) -> bool:
    """Whether it gives reason to doubt any single run."""
    hangs = any(outcome.kind == "timeout" for outcome in seen.outcomes)
    return hangs or len(distinct(symptom, seen.outcomes)) > 1


@dataclass(frozen=True)
class OutcomeComparer:
    symptom: Symptom | None
    # The errors whose message differs from run to run, which would make every step a transition.
    varying: tuple[Outcome, ...] = ()
    coarse: bool = False  # Failures differ only in whether they are the symptom.

    @classmethod
    def of(
        cls, symptom: Symptom | None, measurements: Iterable[Measurement], coarse: bool = False
    ) -> "OutcomeComparer":
        outcomes = [each for seen in measurements for each in distinct(symptom, seen.outcomes)]
        return cls(symptom, tuple(each for each in outcomes if each.varies), coarse)

    def sight(self, seen: Measurement | Untried) -> OutcomeClass:
        if isinstance(seen, Untried):
            return UNAVAILABLE
        if judge(self.symptom, seen.outcomes, seen.workaround) is Verdict.INCOMPATIBLE:
            return INCOMPATIBLE
        return frozenset(map(self._key, failures(self.symptom, seen) or [Outcome("pass")]))

    def side(self, seen: Measurement | Untried, old: Measurement, new: Measurement) -> Side | None:
        """The side of a transition that something behaves like, if it is just one.

        An environment that nobody released may well give a side's error in words of its own.
        """
        sight, symptom = self.sight(seen), self.symptom
        if isinstance(seen, Untried) or sight == INCOMPATIBLE:
            return None
        like = [alike(sight, self.sight(side)) for side in (old, new)]
        own, *sides = (representative_outcome(symptom, each) for each in (seen, old, new))
        if not any(like) and change_between(symptom, *sides) is not Change.REWORDED:
            like = [change_between(symptom, own, side) is Change.REWORDED for side in sides]
        return None if like[0] == like[1] else "old" if like[0] else "new"

    def _key(self, outcome: Outcome) -> Hashable:
        is_symptom = bool(self.symptom and matches(self.symptom, outcome))
        if self.coarse and not outcome.passed:
            return ("failure", is_symptom)
        for known in () if outcome.check else self.varying:
            if agree(known, outcome) or (is_symptom and known.type == outcome.type):
                return (known.kind, known.type, is_symptom, "" if is_symptom else known.message)
        return outcome.signature
