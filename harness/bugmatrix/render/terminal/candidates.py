"""What a checkout or the latest release does differently from the newest records."""

from collections.abc import Sequence

from bugmatrix.execution.candidates import News
from bugmatrix.execution.results import Result
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import named
from bugmatrix.render.wording import error_diff


def draw_news(screen: Screen, results: Sequence[Result]) -> None:
    for news in News:
        if listed := [result for result in results if result.news is news]:
            screen.line()
            screen.line(f"{news.capitalize()}:", "bold")
        for result in listed:
            old, new = result.recorded, result.entry
            assert old
            assert new
            backend = "" if new.backend == "cpu" else f" ({new.backend})"
            screen.line(f"  {result.cell.case.slug}{backend}")
            screen.verdicts(f"    was {old.verdict} on {named(old.pins)}")
            screen.verdicts(f"    now {new.verdict} on {named(new.pins)}")
            for line in error_diff(old, new):
                screen.paragraph(line, 6, most=3)
