"""Notebooks and test runners, in environments of the real index."""

import json
import sys

import pytest

import bugmatrix

pytestmark = pytest.mark.real

PYTHON = {"python": f"3.{sys.version_info.minor}"}
ABSLTEST = """
from absl.testing import absltest

class T(absltest.TestCase):
    def test_file(self): self.create_tempfile()
    def test_bad(self): 1 / 0
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_notebook_runs_in_ipython_with_what_it_installs(tmp_path):
    sources = [
        "%pip install -q 'six==1.16.0' > /dev/null\nimport six, helper",
        "lines = !echo hello\n%time assert lines == ['hello']",
        "raise KeyError",
        "six.missing",
    ]
    cells = [{"cell_type": "code", "source": each, "metadata": {}} for each in sources]
    cells[2]["metadata"]["tags"] = ["raises-exception"]
    (tmp_path / "nb.ipynb").write_text(json.dumps({"cells": cells}))
    (tmp_path / "helper.py").touch()
    (cell,) = bugmatrix.run("nb.ipynb", pins=PYTHON).cells
    assert cell.error.message == "module 'six' has no attribute 'missing'"
    assert cell.packages["six"] == "1.16.0"


@pytest.mark.parametrize("ending", ["", "if __name__ == '__main__':\n    absltest.main()"])
def test_absltest_with_and_without_its_main(tmp_path, ending):
    (tmp_path / "a_test.py").write_text(ABSLTEST + ending)
    (cell,) = bugmatrix.run("a_test.py", pins=PYTHON).cells
    assert [name[-9:] for name in cell.tests.passed] == ["test_file"]
    assert [test.error.type for test in cell.tests.failed] == ["ZeroDivisionError"]


@pytest.mark.parametrize(
    ("options", "pins"),
    [("-n 2", PYTHON | {"pytest-xdist": ">=3"}), ("", {"python": "3.6", "pytest": "4.6.11"})],
)
def test_pytest_with_workers_and_of_long_ago(tmp_path, options, pins):
    (tmp_path / "test_a.py").write_text("def test_fine(): pass\ndef test_bad(): 1 / 0")
    (tmp_path / "test_b.py").write_text("from os import missing")
    (cell,) = bugmatrix.run(command=f"pytest {options}", pins=pins).cells
    assert cell.tests.passed == ["test_a.py::test_fine"]
    assert [test.id for test in cell.tests.failed] == ["test_a.py::test_bad", "test_b.py"]
    assert cell.tests.failed[0].error.type == "ZeroDivisionError"
