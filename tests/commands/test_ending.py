"""How a run ends: its summary, and its status where the index refuses a backend's package."""

from workspace import SPIN


def test_the_summary_of_much_bad_news_fits_on_a_screen(workspace, registry):
    for number in range(8):
        workspace.case(f"a_case_with_a_long_name_{number}", code=f"{SPIN}x = {number}\n")
    workspace.run("run", "--record")
    for path in workspace.root.glob("cases/*.json"):
        path.write_text(path.read_text().replace("bad axis", "bad axis!"))
    workspace.case("on_tpu", keys='backends = ["tpu"]')
    workspace.case("lonely", matrix='widget = ["1.1"]\nlonely = ["1.0"]')
    summary = workspace.run("run", status=1).rpartition("\n\n")[2].splitlines()
    assert summary[:2] == [
        "9 cells: 1 unavailable, 8 reproduces.",
        "Differing from the records: 8 cells. --record saves them.",
    ]
    assert "  and 3 more, above" in summary
    assert len(summary) <= 22
    assert max(map(len, summary)) <= 80
