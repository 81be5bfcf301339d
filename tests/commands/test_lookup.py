"""`bugmatrix lookup`, on a project's own records and the bundled ones."""

import sys

import pytest

WRONG = "import widget\n\ndef reproduce():\n    assert widget.VERSION not in ('1.0', '1.2')\n"
SPIN = """
    import widget
    AXIS = 3
    def reproduce():
        widget.spin()
    def workaround():
        return AXIS
"""


def test_an_error_gets_its_cause_its_versions_and_its_workaround(workspace, registry):
    registry.publish(
        "widget", "1.3", "2024-03-10", "raise ValueError('bad axis \\x1b[2J, in my_spin')"
    )
    keys = 'raises = "ValueError"\nmessage = "bad axis"'
    workspace.case(keys=keys, matrix='widget = ["1.0", "1.1", "1.3", "2.0"]', code=SPIN)
    workspace.case("broken", keys="raises = 1")
    workspace.run("run", "spin", "--record")
    registry.requests.clear()
    (workspace.root / "log").write_text(
        'File "/env/site-packages/widget.py", line 3, in spin\nValueError: bad axis \x07<thing>\n'
    )
    (match,) = workspace.json("lookup", "log")["matches"]
    assert (match["case"], match["fixed_in"]) == ("spin", {"widget": "2.0"})
    assert match["workaround"] == "AXIS = 3\n\ndef workaround():\n    return AXIS"
    said = workspace.run("lookup", "log")
    assert "Affected: widget 1.1 to 1.3 (1.0 passes)" in said
    assert "Left out: cases/broken.py" in said
    assert "\x07" not in said
    assert registry.requests == []

    (workspace.root / "log").write_text("KeyError: 'spin'")
    assert workspace.json("lookup", "log") == {"matches": []}


def test_versions_get_their_bugs_and_the_silent_ones_first(workspace):
    workspace.case("loud", matrix='widget = ["1.0", "1.1", "2.0"]')
    workspace.case(
        "silent", keys="wrong_value = true", matrix='widget = ["1.0", "1.2"]', code=WRONG
    )
    workspace.run("run", "--record")

    def bugs(freeze):
        (workspace.root / "freeze.txt").write_text(freeze, encoding="utf-16")
        found = workspace.json("lookup", "--env", "freeze.txt")
        return [(each["case"], each["evidence"]) for each in found["matches"] + found["undecided"]]

    assert bugs("Widget==1.1+local\r\n") == [("silent", "inferred"), ("loud", "measured")]
    assert "Wrong results, with no error:\n  silent" in workspace.run(
        "lookup", "--env", "freeze.txt"
    )
    assert bugs("widget==1.2") == [("silent", "measured"), ("loud", "undecided")]
    assert bugs("widget==2.0") == [("silent", "undecided")]
    assert bugs("widget==0.9") == bugs("gear==1.1") == []
    assert workspace.json("lookup", "--env", sys.executable)["matches"] == []


@pytest.mark.parametrize(
    ("content", "said"),
    [("jax>=0.4\nflax", "no exact version of jax and flax"), ("?", "no version")],
)
def test_a_file_with_no_exact_versions(workspace, content, said):
    (workspace.root / "requirements.txt").write_text(content)
    assert said in workspace.run("lookup", "--env", "requirements.txt", status=2)


def test_cases_of_one_name_in_two_folders_are_both_known(workspace):
    for folder, version in (("one", "1.1"), ("other", "1.2")):
        (workspace.root / "cases" / folder).mkdir()
        keys = 'raises = "Exception"'
        workspace.case(f"{folder}/spin", keys=keys, matrix=f'widget = ["{version}"]')
    workspace.run("run", "--record")
    for version in ("1.1", "1.2"):
        (workspace.root / "freeze.txt").write_text(f"widget=={version}")
        (match,) = workspace.json("lookup", "--env", "freeze.txt")["matches"]
        assert (match["case"], match["evidence"]) == ("spin", "measured")
