import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugmatrix.verdict.masking import contains, innermost, mask

LAYERED = """Exception passing through layer Outer (in init):
  layer created in file [...]/tmpab/case.py, line {line}
  layer input shapes: (2, 7)

  File [...]/lib/core.py, line {line}, in forward
    return f(*xs)

  File <generated>, line 5, in take
  File [...]/lib/core.py, line 7, in take

    return line_{line}()

KeyError: no such axis

--------------------
For simplicity, JAX has removed its internal frames from the traceback. Set it off."""
CONVERTED = """in user code:

    lib/layers.py:{line} call  *
        return x + y
    File "lib/ops.py", line {line}, in add
        raise ValueError(text)

    ValueError: shapes (2,) and (3,) differ
"""

XLA = """RET_CHECK failure (xla/verifier.cc:{line}) f32[6] is not f32[4]:
%add.{line} = f32[4]{{0}} add(%x.{line}), metadata={{op_name="f/{{add}}" source_line={line}}}

Suspected Python Code Location:
  /opt/harness_{line}/probe.py:78:12 [run]

Failed after partitioning

=== Source Location Trace: ===
external/xla/pass_{line}.cc:{line}
"""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (XLA.format(line=1), XLA.format(line=2)),
        ("<f at 0x7f3a2b1c0d90>", "<f at 0x55d0c0ffee00>"),
        ("no /tmp/tmpa1b2/x.ckpt here", "no /tmp/tmpzz/x.ckpt here"),
        ("in /home/ann/data", "in /Users/bo/data"),
        ("object 140234567890123 leaked", "object 139876543210987 leaked"),
        ("[Op:__inference_step_123]", "[Op:__inference_step_98]"),
        ("made at case.py:12:4 (f)", "made at case.py:31:8 (f)"),
        ("(/opt/a/lib/site-packages/jax/x.py)", "(/usr/lib/dist-packages/jax/x.py)"),
        (LAYERED.format(line=1), LAYERED.format(line=2)),
        (CONVERTED.format(line=1), CONVERTED.format(line=2)),
    ],
)
def test_what_differs_between_runs_is_hidden(one, other):
    assert mask(one) == mask(other)


@pytest.mark.parametrize(
    "message",
    ["(437, 256) vs float32[540,256]", "Embedding_9088_256", "mask 0xff", "'strided_slice_4'"],
)
def test_shapes_types_and_names_stay(message):
    assert mask(message) == message


def test_the_innermost_error_of_a_wrapper():
    assert innermost(mask(LAYERED.format(line=1))) == "KeyError: no such axis"
    assert innermost(mask(CONVERTED.format(line=1))) == "ValueError: shapes (2,) and (3,) differ"
    assert innermost("it failed\nValueError: merely quoted") is None


def test_the_probes_own_frames_are_no_part_of_a_message():
    stack = "<string>:8 (<module>)\n/opt/my src/bugmatrix/runner/probe/server.py:45:14 (main)\n"
    assert mask(f"were:\n{stack}case.py:3:1 (reproduce)") == "were:\ncase.py (reproduce)"


def test_a_symptom_is_plain_text_with_gaps():
    assert contains("got f32[2]\n  and (3,)", "f32[2] and ...,)")
    assert not contains("b then a", "a...b")
    assert contains(mask("<f at 0x7f3a2b1c0d90>"), "<f at 0x7f0000000000>")


@given(st.text(st.characters(codec="ascii", categories=["L", "N", "P", "Zs"]), max_size=80))
def test_a_message_contains_itself(message):
    assert contains(mask(message), message) == bool(mask(message))


PIECES = st.sampled_from(
    ["bad axis", "(2, 3)", "float32", "'name'", "\n", "x=7", "0xff", "[", "..."]
)
NAME = st.text("abcdefgh_", min_size=1, max_size=8)


@st.composite
def noise(draw):
    """One of each thing that differs from run to run."""
    return [
        f"<Tracer at {draw(st.integers(2**40, 2**47)):#x}>",
        f"/tmp/{draw(NAME)}/out.txt",
        f"/home/{draw(NAME)}/data",
        f"pid {draw(st.integers(1, 10**6))}",
        str(draw(st.uuids())),
        f"case.py:{draw(st.integers(1, 999))}",
    ]


@given(st.lists(PIECES, min_size=6, max_size=6), noise(), noise())
def test_two_runs_of_one_error_are_masked_alike_and_keep_the_error(pieces, one, other):
    first, second = (
        mask(" ".join(f"{piece} {each}" for piece, each in zip(pieces, own, strict=True)))
        for own in (one, other)
    )
    assert first == second == mask(first)
    assert all(piece.strip() in first for piece in pieces)


@given(st.text(), st.integers(1, 300))
def test_any_text_is_masked_to_a_bounded_length(text, times):
    assert len(mask(text * times)) <= 4007
