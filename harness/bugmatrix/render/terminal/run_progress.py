"""What a run says before and while its cells run. Lines only, so that a log reads well."""

import time
from collections.abc import Sequence

from bugmatrix import logs
from bugmatrix.cells import Cell
from bugmatrix.errors import shown
from bugmatrix.execution.plan import Plan
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import count
from bugmatrix.verdict.judge import judge
from bugmatrix.verdict.outcome import Measurement, Untried, Verdict

_MOST_LISTED = 25


class Progress:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._started = time.monotonic()
        self._said: set[str] = set()
        self._done = self._total = 0

    def plan(self, plan: Plan, cached: int, to_run: int, to_build: Sequence[str]) -> None:
        say, cells = self._screen.paragraph, plan.cells
        cases = count(len({cell.case.file for cell in cells}), "case")
        environments = count(len({cell.spec.name for cell in cells}), "environment")
        say(f"Plan: {count(len(cells), 'cell')} of {cases}, in {environments}.", style="bold")
        if cached and not to_run:
            say("All outcomes are cached. --fresh runs them again.", 2)
        elif cached:
            say(f"{cached} cached, {to_run} to run.", 2)
        if plan.left_out:
            say(
                f"{count(plan.left_out, 'cell')} left out of the default set. --all runs them.",
                2,
            )
        if plan.elsewhere:
            say(f"{count(plan.elsewhere, 'cell')} left to the other shards.", 2)
        for backend, reason in plan.absent.items():
            say(f"The {backend} backend is left out: {reason}.", 2)
        for case, reason in plan.skipped:
            say(f"{case.slug} is left out: {reason}.", 2)
        if to_build:
            say(f"{count(len(to_build), 'environment')} to build:", 2)
        for name in to_build[:_MOST_LISTED]:
            say(name, 4)
        if rest := to_build[_MOST_LISTED:]:
            say(f"and {len(rest)} more", 4)
        if to_run:
            self._screen.line(f"  Log: {shown(logs.path())}")

    def begin(self, total: int, heading: str = "") -> None:
        self._done, self._total = 0, total
        self._screen.line()
        if heading:
            self._screen.paragraph(heading)

    def news(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say("", text)

    def dropped(self) -> None:
        """Take a cell out of the count. The summary says why."""
        self._total -= 1

    def finished(self, cell: Cell, seen: Measurement | Untried) -> None:
        self._done += 1
        verdict = Verdict.UNAVAILABLE
        if isinstance(seen, Measurement):
            verdict = judge(cell.case.symptom, seen.outcomes, seen.workaround)
        # Whether a pass is a fix may depend on a cell that is still to come.
        word = Verdict.PASSES if verdict is Verdict.UNAFFECTED else verdict
        self._say(f"{self._done}/{self._total}", f"{word:<12} {cell}")

    def _say(self, counter: str, text: str, most: int | None = None) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        start = f"{minutes:2}:{seconds:02} {counter:>{2 * len(str(self._total)) + 1}} "
        first, *rest = self._screen.wrap(text, len(start), 13 if counter else 2, most)
        self._screen.verdicts(start + first.lstrip())
        for line in rest:
            self._screen.line(line)
