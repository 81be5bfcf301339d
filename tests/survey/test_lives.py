import pytest

from bugmatrix.report.wording import describe, error_diff, word_diff
from bugmatrix.survey.comparison import compare
from bugmatrix.survey.transitions import transitions_of
from bugmatrix.survey.whole import Survey
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.web.data import of_comparisons
from made_up import OUTCOMES, write_case

RELEASES = [("widget", f"1.{minor}") for minor in range(5)]


@pytest.fixture
def survey(tmp_path):
    def survey(history, **parts):
        return Survey([write_case(tmp_path, "spin", history, **parts)], RELEASES)

    return survey


@pytest.mark.parametrize(
    ("history", "middle", "status"),
    [
        ("x   x", "reproduces (inferred)", "still in 1.4"),
        ("x+  +", "fixed (inferred)", "fixed by 1.1"),
        ("x   +", "not tried", "fixed by 1.4"),
        ("x+   ", "not tried", "fixed by 1.1"),
        ("x+ #+", "not tried", "fixed by 1.1"),
        ("xx###", "incompatible", "still in 1.1"),
        ("xxsss", "stale (was fixed)", "still in 1.1"),
        ("x+x++", "reproduces", "fixed by 1.3"),
        ("x+kkk", "changed", "changed by 1.2"),
        ("+++++", "unaffected", "not reproduced"),
        ("sssss", "stale (was fixed)", "stale"),
        ("#####", "incompatible", "undecided"),
    ],
)
def test_only_what_was_measured_can_end_a_bug(survey, history, middle, status):
    (life,) = survey(history).lives
    assert (str(life.strips[0].states[2]), life.status.words) == (middle, status)


def test_a_cell_of_the_matrix_that_has_no_record_is_never_inferred(survey):
    (life,) = survey("x+  +", matrix='widget = ["1.0", "1.2"]').lives
    assert [str(state) for state in life.strips[0].states[2:4]] == ["not tried"] * 2


def test_a_transition_steps_over_what_says_nothing(survey):
    (life,) = survey("+#xy+").lives
    found = transitions_of(life, lambda entry: None)
    assert [(each.change, each.first, each.last, each.skipped) for each in found] == [
        ("introduced", "1.0", "1.2", ["1.1"]),
        ("reworded", "1.2", "1.3", []),
        ("fixed", "1.3", "1.4", []),
    ]


def test_a_package_is_blamed_only_if_nothing_else_differs(survey):
    (life,) = survey("+x").lives
    (moved,) = transitions_of(life, lambda entry: entry.packages)
    (alone,) = transitions_of(life, lambda entry: entry.pins)
    assert (moved.grounds, list(moved.differing)) == ("pinned", ["gear", "widget"])
    assert (alone.grounds, alone.blame) == ("alone", ("widget",))


def test_the_bug_of_a_pair_is_compared_with_its_partner_held_still(survey):
    survey("+++", held={"gear": "1.0"})
    both = survey("xx+", held={"gear": "2.0"})
    assert str(both.lives[0].strips[0].states[0]) == "reproduces with some versions"
    (fixed,) = compare(both, "widget", "1.0", "1.2")["fixes"]
    assert fixed.line.held == {"gear": "2.0"}
    brought = compare(both, "gear", "1.0", "2.0")["brings"]
    assert [each.line.held for each in brought] == [{"widget": "1.0"}, {"widget": "1.1"}]


@pytest.mark.parametrize(
    ("history", "effect"),
    [
        ("x+", "fixes"),
        ("+x", "brings"),
        ("xy", "changes"),
        ("xk", "changes"),
        ("xx", "keeps"),
        ("x#", "undecided"),
        ("xs", "undecided"),
        ("x +", "undecided"),
    ],
)
def test_what_going_to_the_next_release_does(survey, history, effect):
    found = compare(survey(history), "widget", "1.0", "1.1")
    assert [name for name in found if found[name]] == [effect]


def test_a_diff_marks_words_and_loses_none():
    old, new = word_diff(OUTCOMES["x"], OUTCOMES["y"])
    assert [text.strip() for text, is_marked in old + new if is_marked] == ["shape", "an array of"]
    assert "".join(text for text, _ in new) == f"ValueError: {OUTCOMES['y'].message}"


def test_a_check_with_no_name_is_any_check_and_two_named_ones_differ(survey):
    whole = survey("wa ab", keys="wrong_value = true")
    (life,) = whole.lives
    (only,) = transitions_of(life, lambda entry: None)
    assert (only.change, only.first, only.last) == ("changed", "1.3", "1.4")
    assert error_diff(only.old, only.new) == [
        "- AssertionError: assert a",
        "+ AssertionError: assert b",
    ]
    assert error_diff(life.entries[0], life.entries[1]) == []
    assert compare(whole, "widget", "1.0", "1.4")["keeps"]
    assert compare(whole, "widget", "1.2", "1.4")["changes"]
    page = of_comparisons(whole, {life.case.file: "spin.html"})
    assert (len(page["errors"]), page["alike"]) == (3, [(0, 1), (0, 2)])


def test_an_exit_is_described_by_its_status():
    assert describe(Outcome("exit", message="status 3")) == "it exits with status 3"
