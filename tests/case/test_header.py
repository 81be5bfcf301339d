from pathlib import Path

import pytest

from bugmatrix.case.header import has_own_table, read_header

PATH = Path("case.py")


def test_a_closing_line_inside_a_string_does_not_close():
    text = '# /// script\n# text = """\n# ///\n# """\n# dependencies = ["gear"]\n# ///\n'
    assert read_header(PATH, text).table == {"text": "///\n", "dependencies": ["gear"]}


def test_comments_after_the_header_are_no_part_of_it():
    text = "# /// script\n# dependencies = []\n# ///\n# A remark.\n# ///\n"
    assert read_header(PATH, text).table == {"dependencies": []}


@pytest.mark.parametrize(
    ("lines", "is_ours"),
    [
        ("# [tool.bugmatrix]", True),
        ('# [tool.bugmatrix.matrix]\n# jax = "1"', True),
        ("# [tool]\n# bugmatrix = {}", True),
        ("# [tool.bugmatrix]\n# not TOML", True),
        ('# dependencies = ["bugmatrix"]', False),
        ("# # like tool.bugmatrix", False),
        ("# not TOML\n# ///\n# [tool.bugmatrix]", False),
    ],
)
def test_whose_header_it_is(lines, is_ours):
    assert has_own_table(PATH, f"# /// script\n{lines}\n# ///\n") == is_ours
