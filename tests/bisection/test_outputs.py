"""Which outputs count as the same."""

import array
import math

import pytest

from bugmatrix.bisection.outputs.steady import OutputDifference, SteadyOutput
from bugmatrix.bisection.outputs.tolerance import Tolerance
from bugmatrix.verdict.output import Leaf, Output

USUAL = Tolerance()


def steady(runs, versions=None, tolerance=USUAL):
    runs = runs if isinstance(runs, list) else [runs]
    outputs = [Output(each) if isinstance(each, str) else Output("", each) for each in runs]
    return SteadyOutput.of(outputs, versions or {}, tolerance)


def between(old, new, tolerance=USUAL):
    return OutputDifference.between(steady(old), steady(new), tolerance)


def leaf(numbers, dtype="float32", shape=None, path=""):
    code = {"float64": "d", "float": "d", "int32": "q"}.get(dtype, "f")
    data = array.array(code, numbers).tobytes()
    return Leaf(path, dtype, (len(numbers),) if shape is None else shape, code, data)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.5", "np.float64(1.5)"),
        ("{'ok': True, 'n': 3}", "{'ok': np.True_, 'n': np.int64(3)}"),
        ("DeviceArray([1., 2.], dtype=float32)", "Array([1., 2.], dtype=float32)"),
        ("[1.  2.5]", "[ 1.0  2.5]"),
        ("[0.0001 1.    ]", "[1.e-04 1.e+00]"),
        ("[1 2\n 3 4]", "[1 2 3 4]"),
        ("array([0, ..., 9])", "array([0, ..., 9], shape=(2000,))"),
        ("(1+2j)", "np.complex128(1+2j)"),
    ],
)
def test_another_way_to_print_a_value_is_no_change(old, new):
    found = between(old, new)
    assert not found
    assert found.reformatted


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.5", "np.float64(1.6)"),
        ("loss 0.5", "loss nan"),
        ("loss inf", "loss -inf"),
        ("count 1000000", "count 1000001"),
        ("Array([1.], dtype=float32)", "Array([1.], dtype=float16)"),
        ("[1 2 3]", "[1 2]"),
        ("[[1 2]\n [3 4]]", "[1 2 3 4]"),
        ("True", "np.False_"),
        ("a\nb", "a\nwarning\nb"),
        ("", "a"),
    ],
)
def test_another_value_is_a_change(old, new):
    assert between(old, new)
    assert between(new, old)


def test_printed_numbers_have_a_tolerance_that_the_flags_move():
    old, new = "loss 0.12345678", "loss 0.12345681"
    assert not between(old, new)
    assert not between(old, new).is_exact
    assert between(old, new, Tolerance(0, 0))
    assert not between("1.0", "1.05", Tolerance(rtol=0.1))
    assert not between("0.0", "0.01", Tolerance(atol=0.1))


def test_what_varies_is_left_out_and_the_rest_of_its_line_is_compared():
    old = ["took 0.31 s, loss 2.0", "took 0.52 s, loss 2.0"]
    assert steady(old).left_out() == ["took * s, loss 2.0"]
    assert not between(old, "took 9.9 s, loss 2.0")
    assert between(old, "took 0.31 s, loss 3.0")


def test_a_varying_number_of_lines_hides_no_later_change():
    old = ["start\nretry\nend 1", "start\nretry\nretry\nretry\nend 1"]
    assert not between(old, "start\nretry\nretry\nend 1")
    assert between(old, "start\nretry\nend 2")


def test_a_printed_version_is_no_change():
    old, new = (steady(f"jax {each}", {"jax": each}) for each in ("0.4.38", "0.5.0"))
    assert not OutputDifference.between(old, new, USUAL)
    assert old.left_out() == ["jax <version>"]


@pytest.mark.parametrize(
    ("dtype", "within", "beyond"),
    [("float64", 1e-11, 1e-7), ("float32", 1e-6, 1e-4), ("bfloat16", 1e-2, 1e-1)],
)
def test_the_tolerance_suits_the_dtype(dtype, within, beyond):
    assert not between((leaf([1], dtype),), (leaf([1 + within], dtype),))
    assert between((leaf([1], dtype),), (leaf([1 + beyond], dtype),))


def test_the_largest_difference_has_its_place():
    old, new = (leaf(each, shape=(2, 2), path="['w']") for each in ([1, 2, 3, 4], [1.5, 2, 9, 4]))
    (found,) = between((old,), (new,)).leaves
    assert (found.place, found.before, found.after) == ("result['w'][1, 0]", 3, 9)
    assert (found.distance, found.differing, found.size) == (6, 2, 4)


@pytest.mark.parametrize(
    ("new", "what"),
    [
        (leaf([1, 2], shape=(2, 1)), "shape"),
        (leaf([1, 2], "float64"), "dtype"),
        (leaf([1, 2], path="[0]"), "structure"),
        (Leaf("", text="None"), "structure"),
        (leaf([1, math.nan]), "value"),
    ],
)
def test_a_tree_differs_in_kind(new, what):
    assert between((leaf([1, 2]),), (new,)).leaves[0].what == what


def test_a_nan_equals_a_nan():
    assert not between((leaf([math.nan, 1]),), (leaf([math.nan, 1 + 1e-7]),))


def test_an_unseeded_element_is_left_out_and_its_neighbour_is_not():
    runs = [(leaf([0.1, 5]),), (leaf([0.7, 5]),)]
    assert steady(runs).left_out() == ["a part of result"]
    assert not between(runs, (leaf([0.4, 5]),))
    assert between(runs, (leaf([0.1, 6]),))
