"""Cases and cells as pytest sees them in `pytest cases/`."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from bugmatrix import backends
from bugmatrix.case.load import load_case
from bugmatrix.cells import Cell, Overrides
from bugmatrix.errors import BadInput
from bugmatrix.execution.plan import check_releases, make_plan, ruled_out
from bugmatrix.execution.results import job_for, results_of
from bugmatrix.record.model import Record
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal.results import difference
from bugmatrix.render.text import plain
from bugmatrix.runner.outcome_cache import get_cached
from bugmatrix.runner.runner import Runner
from bugmatrix.verdict.outcome import Untried

_RUNNER = pytest.StashKey[Runner]()


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            case = load_case(self.path.resolve())
            record = read_record(case)
            cells = make_plan(
                [(case, record)],
                named=True,
                everything=True,
                chosen_backends=(),
                overrides=Overrides(),
                absent=backends.absent(),
            ).cells
            cells = [cell for cell in cells if not ruled_out(cell)] or cells
            check_releases(cells, Overrides())
        except BadInput as error:
            raise self.CollectError(plain(str(error))) from None
        if not self.config.pluginmanager.has_plugin(__name__):
            self.config.pluginmanager.register(_Hooks(), __name__)
        for cell in cells:
            yield CellItem.from_parent(
                self, name=cell.name, cell=cell, siblings=cells, record=record
            )


class _Hooks:
    """The hooks that only a session with cells gets."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Mark the reports of cells. pytest-xdist carries a report's attributes along."""
        report = yield
        if isinstance(item, CellItem) and item.verdict:
            vars(report)["bugmatrix_verdict"] = item.verdict
        return report

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Cells of one environment go together, so that they share its imports."""
        items.sort(
            key=lambda item: (
                (item.cell.spec.name, item.cell.case.preloads)
                if isinstance(item, CellItem)
                else ("", ())
            )
        )


class CellItem(pytest.Item):
    def __init__(self, *, cell: Cell, siblings: list[Cell], record: Record, **options: Any) -> None:
        super().__init__(**options)
        self.cell, self._siblings, self._record = cell, siblings, record
        self.verdict: str | None = None

    def runtest(self) -> None:
        cell, job = self.cell, job_for(self.cell, self._record)
        # The others are the evidence for `fixed`, where the record doesn't have it.
        cached = {each.id: seen for each in self._siblings if (seen := get_cached(each))}
        seen = None if self.config.getoption("bugmatrix_fresh") else cached.get(cell.id)
        if seen and not seen.has_runs(2) and job.is_contradicted_by(seen.outcomes):
            job, seen = replace(job, to_confirm=seen), None
        observed = {**cached, cell.id: seen or self._runner().measure(job)}
        results = results_of(cell.case, self._siblings, observed, self._record)
        result = next(each for each in results if each.cell is cell)
        self.verdict = result.verdict.value
        self.user_properties.append(("verdict", self.verdict))
        if isinstance(result.observed, Untried):
            pytest.skip(plain(f"unavailable: {result.observed.reason}"))
        if result.differs:
            pytest.fail(
                plain("\n".join([f"{cell}: {result.verdict}", *difference(result)])), pytrace=False
            )

    def _runner(self) -> Runner:
        if _RUNNER not in self.config.stash:
            self.config.stash[_RUNNER] = runner = Runner()
            self.config.add_cleanup(runner.close)
        return self.config.stash[_RUNNER]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, str(self.cell)
