import pytest

from bugmatrix.case.model import Symptom
from bugmatrix.history.change import change_between
from bugmatrix.verdict.outcome import Outcome

PASS = Outcome("pass")
AXIS = Symptom("raises", ("ValueError",), "bad axis")


def error(kind, message, place="lib.py:1 in spin"):
    return Outcome("exception", kind, message, frames=("case.py in <module>", place))


BUG = error("ValueError", "bad axis")


@pytest.mark.parametrize(
    ("symptom", "old", "new", "change"),
    [
        (None, PASS, BUG, "introduced"),
        (AXIS, error("KeyError", "x"), PASS, "fixed"),
        (AXIS, BUG, error("ValueError", "a bad axis!", "new.py:2 in turn"), "reworded"),
        (AXIS, BUG, error("ValueError", "bad shape"), "changed"),
        (None, BUG, error("AxisError", "bad axis", "new.py:2 in turn"), "reworded"),
        (None, BUG, error("ValueError", "wrong axis", "moved.py:9 in spin"), "reworded"),
        (None, BUG, error("ValueError", "wrong axis", "lib.py:1 in turn"), "changed"),
        (None, error("KeyError", ""), error("IndexError", ""), "changed"),
        (None, Outcome("signal", "SIGSEGV"), Outcome("signal", "SIGABRT"), "changed"),
        (None, Outcome("exit", message="status 1"), Outcome("exit", message="status 2"), "changed"),
    ],
)
def test_the_kind_of_a_change(symptom, old, new, change):
    assert change_between(symptom, old, new) == change
