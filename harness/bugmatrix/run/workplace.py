"""The environment that a runner has open, with its probes."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from bugmatrix import children
from bugmatrix.cells import Cell
from bugmatrix.environment.git import Repository, Snapshot
from bugmatrix.environment.provide import Environment, provide
from bugmatrix.errors import Unavailable
from bugmatrix.run.probes import Place, Probes
from bugmatrix.run.process import Call
from bugmatrix.verdict.outcome import Device, Outcome

Units = dict[str, str]  # the variables that name the devices which a cell has claimed


class Workplace:
    def __init__(self, log: Path, tell: Callable[[str], None]) -> None:
        self.changes = 0  # how often `check` has found one
        self._log, self._tell = log, tell
        self._stack = contextlib.ExitStack()
        self._open: tuple[object, Environment | Unavailable] | None = None
        self._probes = Probes(log, tell)
        self._overlay: dict[str, str] = {}

    def open(self, cell: Cell) -> Environment:
        """A failure is kept too, so that each cell of the environment doesn't wait for its own."""
        key = (cell.spec.name, cell.root, cell.snapshot)
        if not self._open or self._open[0] != key:
            self.close()
            try:
                opening = provide(cell.spec, cell.root, self._log, self._tell)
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
        place = Place(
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
        scratch = self._stack.enter_context(children.scratch())
        folder = scratch / "site-packages"  # so that its paths are masked like a release's
        Repository(Path(snapshot.repository)).export(snapshot, folder)
        return {"PYTHONPATH": str(folder)}
