import pytest

from bugmatrix.history.comparison import compare
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.transitions import transitions_of
from bugmatrix.render.site.data import of_comparisons
from bugmatrix.render.wording import describe, error_diff, word_diff
from bugmatrix.verdict.outcome import Outcome
from made_up import OUTCOMES, write_case

RELEASES = [("widget", f"1.{minor}") for minor in range(5)]


@pytest.fixture
def corpus(tmp_path):
    def corpus(history, **parts):
        return Corpus([write_case(tmp_path, "spin", history, **parts)], RELEASES)

    return corpus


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
def test_only_what_was_measured_can_end_a_bug(corpus, history, middle, status):
    (history,) = corpus(history).histories
    assert (str(history.strips[0].states[2]), history.status.words) == (middle, status)


def test_a_cell_of_the_matrix_that_has_no_record_is_never_inferred(corpus):
    (history,) = corpus("x+  +", matrix='widget = ["1.0", "1.2"]').histories
    assert [str(state) for state in history.strips[0].states[2:4]] == ["not tried"] * 2


def test_a_transition_steps_over_what_says_nothing(corpus):
    (history,) = corpus("+#xy+").histories
    found = transitions_of(history, lambda entry: None)
    assert [(each.change, each.first, each.last, each.skipped) for each in found] == [
        ("introduced", "1.0", "1.2", ["1.1"]),
        ("reworded", "1.2", "1.3", []),
        ("fixed", "1.3", "1.4", []),
    ]


def test_a_package_is_blamed_only_if_nothing_else_differs(corpus):
    (history,) = corpus("+x").histories
    (moved,) = transitions_of(history, lambda entry: entry.packages)
    (alone,) = transitions_of(history, lambda entry: entry.pins)
    assert (moved.grounds, list(moved.differing)) == ("pinned", ["gear", "widget"])
    assert (alone.grounds, alone.blame) == ("alone", ("widget",))


def test_the_bug_of_a_pair_is_compared_with_its_partner_held_still(corpus):
    corpus("+++", held={"gear": "1.0"})
    both = corpus("xx+", held={"gear": "2.0"})
    assert str(both.histories[0].strips[0].states[0]) == "reproduces with some versions"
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
def test_what_going_to_the_next_release_does(corpus, history, effect):
    found = compare(corpus(history), "widget", "1.0", "1.1")
    assert [name for name in found if found[name]] == [effect]


def test_a_diff_marks_words_and_loses_none():
    old, new = word_diff(OUTCOMES["x"], OUTCOMES["y"])
    assert [text.strip() for text, is_marked in old + new if is_marked] == ["shape", "an array of"]
    assert "".join(text for text, _ in new) == f"ValueError: {OUTCOMES['y'].message}"


def test_a_check_with_no_name_is_any_check_and_two_named_ones_differ(corpus):
    whole = corpus("wa ab", keys="wrong_value = true")
    (history,) = whole.histories
    (only,) = transitions_of(history, lambda entry: None)
    assert (only.change, only.first, only.last) == ("changed", "1.3", "1.4")
    assert error_diff(only.old, only.new) == [
        "- AssertionError: assert a",
        "+ AssertionError: assert b",
    ]
    assert error_diff(history.entries[0], history.entries[1]) == []
    assert compare(whole, "widget", "1.0", "1.4")["keeps"]
    assert compare(whole, "widget", "1.2", "1.4")["changes"]
    page = of_comparisons(whole, {history.case.file: "spin.html"})
    assert (len(page["errors"]), page["alike"]) == (3, [(0, 1), (0, 2)])


def test_an_exit_is_described_by_its_status():
    assert describe(Outcome("exit", message="status 3")) == "it exits with status 3"
