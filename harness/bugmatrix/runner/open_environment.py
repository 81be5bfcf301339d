"""The environment that a runner has open, with its probes."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from bugmatrix import subprocesses
from bugmatrix.cells import Cell
from bugmatrix.environment.provide import Environment, provide
from bugmatrix.environment.tools.git import Snapshot
from bugmatrix.errors import Unavailable
from bugmatrix.runner.launcher import Launcher, RunContext
from bugmatrix.runner.process import Call
from bugmatrix.verdict.outcome import Device, Outcome

Units = dict[str, str]  # the variables that name the devices which a cell has claimed


class OpenEnvironment:
    def __init__(self, export: Callable[[Snapshot, Path], None]) -> None:
        self._export = export  # writes the files of a commit into a folder
        self.changes = 0  # how often `check` has found one
        self._stack = contextlib.ExitStack()
        self._open: tuple[object, Environment | Unavailable] | None = None
        self._probes = Launcher()
        self._overlay: dict[str, str] = {}

    def open(self, cell: Cell) -> Environment:
        """A failure is kept too, so that each cell of the environment doesn't wait for its own."""
        key = (cell.spec.name, cell.root, cell.snapshot)
        if not self._open or self._open[0] != key:
            self.close()
            try:
                opening = provide(cell.spec, cell.root)
                environment = self._stack.enter_context(opening)
                self._overlay = self._unpack(cell.snapshot) if cell.snapshot else {}
                self._open = (key, environment)
            except Unavailable as error:
                self._open = (key, error)
        if isinstance(self._open[1], Unavailable):
            raise self._open[1]
        return self._open[1]

    def run(
        self, cell: Cell, units: Units, call: Call, *, forked: bool
    ) -> tuple[Outcome, Device | None]:
        environment = self.open(cell)
        assert environment.python
        seeding = {"PYTHONHASHSEED": cell.case.env.get("PYTHONHASHSEED", str(call.hash_seed))}
        place = RunContext(
            cell, environment.python, environment.versions, self._overlay | units | seeding
        )
        return self._probes.run(place, call, forked)

    def check(self) -> str | None:
        """What has changed in the environment. If anything has, the next run builds it again."""
        environment = self._open and self._open[1]
        seals = environment.seals if isinstance(environment, Environment) else ()
        changes = [change for seal in seals if (change := seal.change())]
        if changes:
            self.changes += 1
            self.close()
        return next(iter(changes), None)

    def close(self) -> None:
        self._probes.close()
        self._stack.close()
        self._open = None

    def _unpack(self, snapshot: Snapshot) -> dict[str, str]:
        """The variables that put a commit's files before the installed ones."""
        scratch = self._stack.enter_context(subprocesses.scratch())
        folder = scratch / "site-packages"  # so that its paths are masked like a release's
        self._export(snapshot, folder)
        return {"PYTHONPATH": str(folder)}
