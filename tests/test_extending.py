"""The backend and the symptom of docs/extending.md work once their modules are in the package."""

import re
import shutil
from pathlib import Path

import pytest

import bugmatrix

PACKAGE = Path(bugmatrix.__file__).parent
ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Return the variables that run a copy of bugmatrix with the page's modules in it."""
    root = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(PACKAGE, root / "harness/bugmatrix")
    for name in ("cases", "environments"):
        (root / name).symlink_to(ROOT / name)
    page = (ROOT / "docs/extending.md").read_text()
    for path, code in re.findall(r"```python\n# (\S+\.py)\n(.*?)```", page, re.DOTALL):
        (package / path).write_text(code)
    return {"PYTHONPATH": str(package.parent)}


def test_a_backend_is_one_module(workspace, extended):
    code = "import os\nassert 'JAX_ENABLE_X64' not in os.environ"
    workspace.case(keys='wrong_value = true\nbackends = ["cpu", "cpu-x64"]', code=code)
    workspace.run("run", "--record", **extended)
    cells = workspace.json("show", "spin", **extended)["cells"]
    assert {cell["backend"]: cell["verdict"] for cell in cells} == {
        "cpu": "unaffected",
        "cpu-x64": "reproduces",
    }
    assert "cpu-x64" in workspace.run("show", "spin", **extended)


def test_a_symptom_is_one_module(workspace, extended):
    code = "import os, widget\nos._exit({'1.0': 4, '1.1': 3}.get(widget.VERSION, 0))"
    keys = 'exits = 3\nbackends = ["cpu"]'
    workspace.case(keys=keys, code=code, matrix='widget = ["1.0", "1.1", "2.0"]')
    verdicts = workspace.verdicts("spin", "--record", **extended)
    assert verdicts == {"1.0": "changed", "1.1": "reproduces", "2.0": "fixed"}

    workspace.case(keys='exits = "3"')
    assert "spin.py:5: `exits` is not a status" in workspace.run("run", status=2, **extended)
