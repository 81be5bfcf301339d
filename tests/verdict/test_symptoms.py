import ast

import msgspec
import pytest

from bugmatrix.verdict.judge import label, matches
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms import KINDS, Symptom, keys_for


def test_the_kinds_keep_their_order():
    assert list(KINDS)[:5] == ["raises", "wrong_value", "warns", "crashes", "hangs"]


@pytest.mark.parametrize(
    ("symptom", "stored"),
    [
        (Symptom("raises", ("A", "b.B"), "x"), "raises A or b.B: x"),
        (Symptom("wrong_value", message="x"), "wrong_value a wrong value: x"),
        (Symptom("warns", ("UserWarning",)), "warns UserWarning"),
        (Symptom("crashes"), "crashes a crash"),
        (Symptom("crashes", ("SIGBUS",)), "crashes SIGBUS"),
        (Symptom("hangs", seconds=5.0), "hangs no end within 5 s"),
        (Symptom("slower", cost="time", times=5.0), "slower over 5 times the time of baseline()"),
    ],
)
def test_what_records_hold_of_a_symptom_stays(symptom, stored):
    assert label(symptom) == stored
    fields = ["kind", "names", "message", "seconds", "cost", "times"]
    assert list(msgspec.to_builtins(symptom)) == fields


@pytest.mark.parametrize(
    ("outcome", "keys"),
    [
        (Outcome("exception", "KeyError", "x"), {"raises": "KeyError", "message": "x"}),
        (Outcome("exception", "AssertionError", origin="check"), {"wrong_value": True}),
        (Outcome("warning", "UserWarning", "x"), {"warns": "UserWarning", "message": "x"}),
        (Outcome("signal", "SIGBUS"), {"crashes": "SIGBUS"}),
        (Outcome("signal"), {"crashes": True}),
        (Outcome("timeout"), {"hangs": 9}),
    ],
)
def test_an_outcome_matches_the_keys_that_declare_it(make_case, outcome, keys):
    assert keys_for(outcome, 9) == keys
    lines = [f"{key} = {msgspec.json.encode(value).decode()}" for key, value in keys.items()]
    assert matches(make_case(keys="\n".join(lines)).symptom, outcome)


@pytest.mark.parametrize(
    "outcome",
    [Outcome("pass"), Outcome("exit"), Outcome("exception", "AttributeError", origin="lacks")],
)
def test_some_outcomes_are_no_symptom(outcome):
    assert keys_for(outcome) == {}


@pytest.mark.parametrize(
    ("symptom", "fake", "honest"),
    [
        (Symptom("raises", ("KeyError",)), "raise KeyError(1)", "raise SystemError(1)"),
        (Symptom("raises", ("KeyError",), "bad axis"), "raise E('bad axis')", "raise E('no')"),
        (Symptom("crashes"), "os.abort()", "lib.run()"),
        (Symptom("warns", ("UserWarning",)), "warnings.warn('x')", "lib.run()"),
        (Symptom("hangs", seconds=5), "time.sleep(99)", "time.sleep(0.1)"),
        (Symptom("hangs", seconds=5), "while True: pass", "while True: lib.run()"),
        (Symptom("wrong_value"), "assert 1 == 2", "assert lib.run() == 2"),
    ],
)
def test_each_way_to_fake_a_symptom(symptom, fake, honest):
    assert symptom.faked_at(ast.parse(f"{honest}\n{fake}"), []) == [2]


@pytest.mark.parametrize(("frame", "lines"), [("lib.py:3 in run", []), ("case.py in run", [1])])
def test_the_record_tells_whose_error_it_is(frame, lines):
    recorded = [Outcome("exception", "KeyError", frames=(frame,))]
    assert Symptom("raises", ("KeyError",)).faked_at(ast.parse("raise error"), recorded) == lines
