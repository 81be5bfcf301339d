"""The end of a run or a merge: show the results, record them, and choose the exit status."""

from collections.abc import Collection
from dataclasses import dataclass

from bugmatrix.errors import Exit, shown
from bugmatrix.matrix.plan import Plan
from bugmatrix.matrix.results import Observed, Result, by_case, in_doubt
from bugmatrix.matrix.saving import save, tidy
from bugmatrix.record.file import record_path
from bugmatrix.record.model import Record
from bugmatrix.report.documents import Document
from bugmatrix.report.grid import draw_case
from bugmatrix.report.progress import Progress
from bugmatrix.report.results import of_result, square_of_result
from bugmatrix.report.screen import Screen
from bugmatrix.report.trial import draw_news
from bugmatrix.verdict.outcome import Untried


@dataclass
class Conclusion:
    plan: Plan
    records: dict[str, Record]
    observed: Observed
    screen: Screen

    def __post_init__(self) -> None:
        self.by_case = by_case(self.plan.cells, self.observed, self.records)
        self.results = [result for _, its in self.by_case for result in its]
        self.missed = sum(map(self._was_missed, self.results))

    def draw(self) -> None:
        for case, results in self.by_case:
            # On trial, what has a record to be set against is listed only if it is news.
            rest = [r for r in results if not (r.cell.on_trial and r.entry and r.recorded)]
            if rest:
                draw_case(self.screen, case, [square_of_result(result) for result in rest])
        draw_news(self.screen, self.results)

    def sum_up(self, recording: bool) -> None:
        Progress(self.screen).summary(self.results, self.missed, recording)

    def document(self, cached: Collection[str] = ()) -> Document:
        plan = self.plan
        return {
            "cells": [of_result(each, each.cell.id in cached) for each in self.results],
            "left_out": plan.left_out,
            "skipped": [{"case": case.slug, "reason": reason} for case, reason in plan.skipped],
            "absent": [{"backend": name, "reason": reason} for name, reason in plan.absent.items()],
        }

    def record(self) -> None:
        tidy(self.plan.cells)
        for case, results in self.by_case:
            doubtful = in_doubt(case, results, self.records[case.file])
            if save(case, [result for result in results if result not in doubtful]):
                self.screen.line(f"Recorded {shown(record_path(case))}")

    def status(self, recording: bool) -> Exit:
        if not recording and any(result.differs for result in self.results):
            return Exit.DIFFERS
        # A run in which nothing could be tried is no success, whatever it asked for.
        in_vain = (self.results or self.plan.skipped) and not any(r.entry for r in self.results)
        return Exit.UNTRIED if self.missed or (in_vain and not self.plan.elsewhere) else Exit.OK

    def _was_missed(self, result: Result) -> bool:
        """Asked for, and not tried. A cell that is optional need never have existed here."""
        seen, is_optional = result.observed, result.cell.id in self.plan.optional
        if not isinstance(seen, Untried):
            return False
        return not (is_optional and seen.impossible and not result.recorded)
