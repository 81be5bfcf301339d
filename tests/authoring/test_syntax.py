import pytest

from bugmatrix.authoring.syntax import parse_for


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
