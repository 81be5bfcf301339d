"""What kind of change lies between two outcomes."""

from enum import StrEnum

from bugmatrix.case.model import Symptom
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.outcome import Outcome


class Change(StrEnum):
    INTRODUCED = "introduced"
    FIXED = "fixed"
    REWORDED = "reworded"
    CHANGED = "changed"


def change_between(symptom: Symptom | None, old: Outcome, new: Outcome) -> Change:
    if old.passed or new.passed:
        return Change.INTRODUCED if old.passed else Change.FIXED
    if old.check and new.check and old.check != new.check:
        return Change.CHANGED
    if symptom:
        is_same_bug = matches(symptom, old) and matches(symptom, new)
    else:
        same_place = old.type == new.type and _innermost(old) == _innermost(new) is not None
        is_same_bug = same_place or old.message == new.message != ""
    return Change.REWORDED if is_same_bug else Change.CHANGED


def _innermost(outcome: Outcome) -> str | None:
    """The function alone, since libraries move theirs from file to file."""
    return outcome.frames[-1].rpartition(" in ")[2] if outcome.frames else None
