import json

import pytest

from workspace import wait_for

TRUTH = {"1.0": "unaffected", "1.1": "reproduces", "2.0": "fixed"}


class Ordeal:
    """A project with one case, and what has to hold of it whatever goes wrong."""

    truth = TRUTH

    def __init__(self, workspace):
        self.workspace = workspace
        workspace.case(matrix=f"widget = {json.dumps(list(TRUTH))}")

    def attempt(self, *arguments, **options):
        """The reasons of the cells that it couldn't try. It says nothing false of the others."""
        done = self.workspace.finish("run", "spin", "--json", *arguments, **options)
        assert "Traceback" not in done.stderr
        cells = json.loads(done.stdout)["cells"]
        reasons = [cell["reason"] for cell in cells if cell["verdict"] == "unavailable"]
        assert done.returncode == (3 if reasons else 0), done.stderr
        self.check(cells)
        return reasons

    def check_recovery(self, **options):
        workspace = self.workspace
        wait_for(lambda: not workspace.processes())
        if workspace.record().exists():
            self.check(workspace.recorded())
        assert workspace.verdicts("spin", "--record", **options) == TRUTH
        assert workspace.verdicts("spin", "--fresh", **options) == TRUTH
        assert not workspace.processes()
        assert not list(workspace.root.rglob("*.tmp"))

    def check(self, cells):
        for cell in cells:
            truth = TRUTH[cell["pins"]["widget"]]
            # With no cell that reproduces, a fix is only a pass.
            assert cell["verdict"] in (truth, truth.replace("fixed", "unaffected"), "unavailable")


@pytest.fixture
def ordeal(workspace):
    return Ordeal(workspace)
