"""The progress events of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from bugmatrix.cells import Cell
from bugmatrix.execution.plan import Plan
from bugmatrix.progress import Event
from bugmatrix.verdict.outcome import Verdict


@dataclass(frozen=True)
class RunPlanned(Event):
    plan: Plan
    cached: int
    to_run: int
    to_build: Sequence[str]  # the environments

    def __str__(self) -> str:
        return f"cells: {len(self.plan.cells)}, cached: {self.cached}, to run: {self.to_run}"


@dataclass(frozen=True)
class CellsStarted(Event):
    total: int
    are_repeats: bool

    def __str__(self) -> str:
        return f"cells to {'repeat' if self.are_repeats else 'run'}: {self.total}"


@dataclass(frozen=True)
class CellFinished(Event):
    cell: Cell
    verdict: Verdict | None  # None if it is left out. Any pass is `passes`, as yet.

    def __str__(self) -> str:
        return f"{self.verdict or 'left out':<12} {self.cell}"
