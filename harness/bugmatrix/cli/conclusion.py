"""The end of a run or a merge: show the results, record them, and choose the exit status."""

from collections.abc import Collection
from dataclasses import dataclass

from bugmatrix.errors import Exit
from bugmatrix.execution.plan import Plan
from bugmatrix.execution.results import Observed, Result, by_case, in_doubt
from bugmatrix.execution.saving import Saved, Stamps, save, tidy
from bugmatrix.record.model import Record
from bugmatrix.recording.update import Unsaved
from bugmatrix.render.json.common import Document
from bugmatrix.render.terminal.candidates import draw_news
from bugmatrix.render.terminal.grid import draw_case
from bugmatrix.render.terminal.results import grid_cell_of_result, of_result
from bugmatrix.render.terminal.saving import draw_saved, of_saved
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.terminal.summary import Ending
from bugmatrix.render.text import count, listing
from bugmatrix.verdict.outcome import Untried


@dataclass
class Conclusion:
    plan: Plan
    records: dict[str, Record]
    observed: Observed
    screen: Screen

    def __post_init__(self) -> None:
        cells, refusals = [], dict[str, list[str]]()
        for cell in self.plan.cells:
            seen = self.observed.get(cell.id)
            if isinstance(seen, Untried) and self.plan.does_without(cell, seen):
                refusals.setdefault(cell.backend, []).append(seen.refused)
            else:
                cells.append(cell)
        self.refused = {
            backend: f"the index refused {listing(sorted({*each}))}, for {count(len(each), 'cell')}"
            for backend, each in refusals.items()
        }
        self.by_case = by_case(cells, self.observed, self.records)
        self.results = [result for _, its in self.by_case for result in its]
        self.missed = list(filter(self._was_missed, self.results))
        self.saved: list[Saved] | None = None

    def draw(self) -> None:
        for case, results in self.by_case:
            # On trial, what has a record to be set against is listed only if it is news.
            rest = [r for r in results if not (r.cell.candidate_pins and r.entry and r.recorded)]
            if rest:
                draw_case(self.screen, case, [grid_cell_of_result(result) for result in rest])
        draw_news(self.screen, self.results)

    def sum_up(self, interruption: str = "") -> None:
        Ending(
            self.screen,
            self.plan,
            self.results,
            self.missed,
            self.refused,
            self.saved,
            interruption,
        ).draw()

    def document(self, cached: Collection[str] = ()) -> Document:
        plan, absent = self.plan, self.plan.absent | self.refused
        return {
            "cells": [of_result(each, each.cell.id in cached) for each in self.results],
            "left_out": plan.left_out,
            "skipped": [{"case": case.slug, "reason": reason} for case, reason in plan.skipped],
            "absent": [{"backend": name, "reason": reason} for name, reason in absent.items()],
        } | ({} if self.saved is None else {"records": list(map(of_saved, self.saved))})

    def record(self, *, stamps: Stamps | None = None, prune: bool = False) -> None:
        tidy(self.plan.cells)
        by_file = {case.file: results for case, results in self.by_case}
        self.saved = []
        try:
            for case in self.plan.cases:
                results, began = by_file.get(case.file, []), self.records[case.file]
                doubtful = {result.cell.id for result in in_doubt(case, results, began)}
                believed = [result for result in results if result.cell.id not in doubtful]
                saved = save(case, believed, began, stamps=stamps, prune=prune)
                saved.unsaved += [Unsaved.UNCONFIRMED] * len(doubtful)
                self.saved.append(saved)
        finally:
            draw_saved(self.screen, self.saved)

    def status(self) -> Exit:
        if self.saved is None and any(result.differs for result in self.results):
            return Exit.DIFFERS
        if any(each.unsaved for each in self.saved or ()):
            return Exit.DIFFERS
        # A run in which nothing could be tried is no success, whatever it asked for.
        was_asked = self.results or self.plan.skipped or self.refused
        in_vain = was_asked and not any(result.entry for result in self.results)
        return Exit.UNTRIED if self.missed or (in_vain and not self.plan.elsewhere) else Exit.OK

    def _was_missed(self, result: Result) -> bool:
        """Asked for, and not tried. A cell that is optional need never have existed here."""
        seen, is_optional = result.observed, result.cell.id in self.plan.optional
        if not isinstance(seen, Untried):
            return False
        return not (is_optional and seen.impossible and not result.recorded)
