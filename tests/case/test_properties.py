"""Whatever a header holds, the result is a case or a clear error."""

import contextlib
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bugmatrix.case.edit import toml
from bugmatrix.case.load import MAX_BYTES, load_case
from bugmatrix.errors import BadInput
from workspace import case_text

KEYS = "raises warns message crashes hangs wrong_value matrix reported report backends devices env"
KEYS = [*KEYS.split(), "timeout", "topology", "telltales", "grid"]
WORDS = st.sampled_from(["1.0", "widget", "date", "cpu", "ValueError", "SIGSEGV", "python", ""])
VALUES = st.recursive(
    WORDS | st.text(max_size=8) | st.booleans() | st.integers() | st.floats(-9, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
SOUND = case_text()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("case") / "spin.py"

    def load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_case(path)

    return load


def check_is_a_case_or_an_error(load, content):
    with contextlib.suppress(BadInput):
        assert load(content).slug == "spin"
        return
    with pytest.raises(BadInput) as caught:
        load(content)
    assert caught.value.path.name == "spin.py"
    assert caught.value.hint


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3), VALUES | st.just(["widget"]))
@example({"hangs": 10**400}, [])
def test_any_values(load, keys, dependencies):
    text = "\n".join(f"{key} = {toml(value)}" for key, value in keys.items())
    check_is_a_case_or_an_error(load, case_text(text, "", dependencies=toml(dependencies)))


@given(st.integers(0, len(SOUND)), st.integers(0, 9), st.binary(max_size=4) | WORDS.map(str.encode))
def test_any_slip_of_the_hand(load, at, lost, typed):
    check_is_a_case_or_an_error(load, SOUND.encode()[:at] + typed + SOUND.encode()[at + lost :])


@given(
    st.text(min_size=1).filter(lambda text: text.replace("...", "").strip()),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "shift_jis"]),
)
def test_a_message_comes_back_as_it_was_however_the_file_is_saved(load, message, ending, encoding):
    text = case_text(f'raises = "E"\nmessage = {toml(message)}', code='x = """a\n§"""\n')
    declared = "" if encoding.startswith("utf") else f"# coding: {encoding}\n"
    saved = load((declared + text).replace("\n", ending).encode(encoding))
    assert (saved.symptom.message, saved.hash) == (message, load(text).hash)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SOUND + "#" * MAX_BYTES, "larger than 1 MB"),
        (case_text(matrix=f"a = {json.dumps([str(n) for n in range(50_000)])}"), "limit is 10000"),
        (case_text(matrix="\n".join(f'p{n} = ["1", "2"]' for n in range(99))), "limit is 10000"),
        (case_text(keys="env = " + "[" * 5000 + "]" * 5000), "nested too deeply"),
        (case_text(code="x = " + "+".join("1" * 5000)), "nested too deeply"),
        (case_text(code="x = " + "+".join("1" * 900)), "nested too deeply"),
    ],
    ids=lambda value: value[-12:],
)
def test_what_is_past_a_limit_is_refused(load, text, cause):
    with pytest.raises(BadInput, match=cause):
        load(text)
