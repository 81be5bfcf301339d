"""Which side of a border a mixture or a commit is on. Pure."""

from bugmatrix.bisection.comparison import OutcomeComparer, representative_outcome
from bugmatrix.bisection.isolate import Side
from bugmatrix.bisection.strategy import INCOMPATIBLE, alike
from bugmatrix.history.change import Change, change_between
from bugmatrix.verdict.outcome import Measurement, Outcome, Untried


def side_of_border(
    lens: OutcomeComparer, seen: Measurement | Untried, old: Measurement, new: Measurement
) -> Side | None:
    """Return the side that something behaves like, where one of the two is incompatible.

    What is broken in a way of its own is like neither.
    """
    if isinstance(seen, Untried):
        return None

    def is_like(side: Measurement) -> bool:
        sights = lens.sight(seen), lens.sight(side)
        own, other = (
            representative_outcome(lens.symptom, seen),
            representative_outcome(lens.symptom, side),
        )
        if INCOMPATIBLE not in sights:
            return alike(*sights) or change_between(lens.symptom, own, other) is Change.REWORDED
        return alike(*sights) and _is_same_obstacle(own, other)

    return "old" if is_like(old) else "new" if is_like(new) else None


def _is_same_obstacle(one: Outcome, other: Outcome) -> bool:
    """Return whether two errors keep the script from running for one reason, in any words."""
    if one.signature == other.signature or one.origin == other.origin == "lacks":
        return True
    # Any two failed imports share their innermost function, which is `<module>`.
    is_at_work = one.origin is None and other.origin is None
    return is_at_work and change_between(None, one, other) is Change.REWORDED
