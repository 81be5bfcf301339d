"""`bugmatrix.run` and `bugmatrix.merge`."""

import asyncio
import json

import pytest

import bugmatrix
from bugmatrix.execution.run import CellFinished

BOTH = 'widget = ["1.1", "2.0"]'


def test_a_run_gives_typed_cells_and_the_document_of_the_command(inside, capfd):
    inside.case(matrix=BOTH)
    events = []

    async def in_a_notebook():
        return bugmatrix.run("spin", record=True, listener=events.append)

    result = asyncio.run(in_a_notebook())
    old, new = result.cells
    assert (old.case, old.pins, old.backend) == ("spin", {"widget": "1.1"}, "cpu")
    assert (old.verdict, old.error.type) == (bugmatrix.Verdict.REPRODUCES, "ValueError")
    assert (new.verdict, new.error, result.status) == ("fixed", None, 0)
    assert result.records[0]["changed"]
    assert "reproduces   spin on widget 1.1" in map(str, events)
    assert repr(result).startswith("2 cells: 1 reproduces, 1 fixed.\n")
    assert capfd.readouterr() == ("", "")

    again = bugmatrix.run(["spin"], backend="cpu")
    assert [cell.cached for cell in again.cells] == [True, True]
    assert again.to_dict() == inside.json("run", "spin", "--backend", "cpu")
    (cell,) = bugmatrix.run("spin", pins={"widget": "1.1"}, raises="KeyError").cells
    assert cell.verdict == "changed"


def test_a_merge_gives_the_document_of_the_command(inside):
    inside.case(matrix=BOTH)
    document = bugmatrix.run(shard="1/2").to_dict()
    (path := inside.root / "1.json").write_text(json.dumps(document))
    merged = bugmatrix.merge(path)
    assert [cell.verdict for cell in merged.cells] == ["reproduces", "unavailable"]
    assert (merged.status, merged.to_dict()) == (3, inside.json("merge", "1.json", status=3))


def test_an_interrupted_run_keeps_and_records_what_it_has(inside):
    inside.case()
    inside.case("twin", matrix='widget = ["2.0"]')

    def interrupt(event):
        if isinstance(event, CellFinished):
            raise KeyboardInterrupt

    with pytest.raises(bugmatrix.Interrupted) as raised:
        bugmatrix.run(record=True, workers=1, listener=interrupt)
    result = raised.value.result
    assert (result.status, [cell.case for cell in result.cells]) == (130, ["spin"])
    assert (inside.record().exists(), inside.record("twin").exists()) == (True, False)


def test_a_record_that_cannot_be_saved_does_not_cost_the_results(inside):
    inside.case()
    (inside.root / "environments").write_text("in the way of the locks")
    with pytest.raises(bugmatrix.BadInput, match="can't be saved") as raised:
        bugmatrix.run(record=True)
    assert [cell.verdict for cell in raised.value.result.cells] == ["reproduces"]
    assert inside.json("run", "--record", status=2)["cells"][0]["verdict"] == "reproduces"
    assert "widget 1.1  reproduces" in inside.run("run", "--record", status=2)
