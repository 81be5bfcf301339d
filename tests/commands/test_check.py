"""`bugmatrix check`."""

import shutil

import pytest

from bugmatrix.authoring.syntax import parse_for
from workspace import BAD_AXIS, SPIN


def findings(workspace, *cases, status=1):
    found = workspace.json("check", *cases, status=status)["findings"]
    assert all(each["mend"] for each in found)
    return [f"{each['file']}:{each['line']}: {each['cause']}" for each in found]


def test_the_record_has_to_be_there_fresh_whole_and_reproducing(workspace, registry):
    workspace.case()
    assert findings(workspace) == ["cases/spin.py:2: it has no record"]
    assert registry.requests == []
    workspace.run("run", "--record")
    assert findings(workspace, "cases/spin.results.json", status=0) == []
    workspace.case(matrix='widget = ["1.1", "2.0"]')
    assert findings(workspace) == ["cases/spin.py:9: spin on widget 2.0 is not recorded"]
    workspace.case(keys='raises = "OSError"')
    assert "cases/spin.py:5: no recorded cell reproduces it" in findings(workspace)
    workspace.case(code=SPIN + "DATA = '/Users/ada/x'\n")
    stale, personal = findings(workspace)
    assert "its record is stale" in stale
    assert personal == "cases/spin.py:18: `/Users/ada` is a personal path"


def test_a_twin_a_fake_and_a_bad_header_are_all_found(workspace):
    path = workspace.case(keys=f'report = "https://example.org/1"\n{BAD_AXIS}')
    fake = "def reproduce():\n    kind = ValueError\n    raise kind('bad ' + 'axis')\n"
    workspace.case("fake", code=fake)
    workspace.run("run", "--record")
    twin = path.with_name("twin.py")
    twin.write_text(path.read_text().replace("org/1", "org/1/#top"))
    shutil.copy(workspace.record(), workspace.record("twin"))
    assert findings(workspace, "twin") == [
        "cases/twin.py:5: cases/spin.py has the same report and symptom"
    ]
    twin.write_text(path.read_text().replace("raises", "rases"))
    assert findings(workspace, status=2) == [
        "cases/twin.py:6: unknown key `rases`",
        "cases/fake.py:15: the case brings its symptom about itself",
    ]


def test_a_workaround_has_to_work(workspace):
    workspace.case(code=SPIN + "def workaround():\n    1 / 0\n")
    workspace.run("run", "--record")
    assert findings(workspace) == [
        "cases/spin.py:18: workaround() fails wherever the bug shows: ZeroDivisionError"
    ]


def test_the_syntax_has_to_suit_the_oldest_python(workspace):
    workspace.case(matrix='python = ["3.7", "3.11"]', code="if n := 1:\n    pass\n")
    assert "cases/spin.py:13: Python 3.7, the oldest" in findings(workspace)[-1]


@pytest.mark.parametrize(
    ("code", "since"),
    [
        ("from __future__ import annotations", 7),
        ("f'{x = }'", 8),
        ("def f():\n return 1, *x", 8),
        ("with (a() as b,\n c as d,\n):\n pass", 9),
        ("match x:\n case 1: pass", 10),
        ("with (a()) as b, (c) as (d, e):\n f'{x == 1} {y!r:=^5}', x[(1, *y)]", 6),
    ],
)
def test_each_newer_syntax(code, since):
    parse_for(code, (3, since))
    if since > 6:
        with pytest.raises(SyntaxError):
            parse_for(code, (3, since - 1))
