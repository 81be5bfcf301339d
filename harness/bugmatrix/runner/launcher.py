"""One run of one function of a case: in which process, and with what proof of its device."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from bugmatrix import backends, logs
from bugmatrix.case.model import Pins
from bugmatrix.cells import Cell, named_packages
from bugmatrix.environment.accelerators import libraries
from bugmatrix.errors import Unavailable
from bugmatrix.progress import notify
from bugmatrix.runner.probe_report import Proof
from bugmatrix.runner.process import Call, Probe, Run, Target
from bugmatrix.runner.proof import check_untroubled, proven
from bugmatrix.verdict.judge import distinct
from bugmatrix.verdict.outcome import Device, Outcome

_OPEN_NETWORK = "this system allows no network namespace, so cases can reach the network"


@dataclass(frozen=True)
class RunContext:
    """A cell, in an environment that is ready."""

    cell: Cell
    python: Path
    versions: Pins
    own_variables: dict[str, str]

    @property
    def variables(self) -> dict[str, str]:
        return self.cell.variables | self.cell.case.warning_variables | self.own_variables

    @property
    def target(self) -> Target:
        case = self.cell.case
        imported = [re.split("[.:]", step)[0] for step in case.preloads]
        named = [*named_packages(case), *self.cell.spec.names, *imported]
        used = tuple(library.name for library in libraries(named, self.versions))
        backend = backends.ALL[self.cell.backend]
        return Target(
            backend.platform,
            backend.needs_device,
            backend.compiler,
            used,
            case.devices,
            backend.topology(case),
        )


class Launcher:
    """It keeps the last probe that could be forked, in case the next run can use it."""

    def __init__(self) -> None:
        self._warm: tuple[dict[str, str], Probe] | None = None  # with its variables
        self._unforkable: list[tuple[object, ...]] = []

    def run(self, place: RunContext, call: Call, forked: bool) -> tuple[Outcome, Device | None]:
        cell, target = place.cell, place.target
        has_device = cell.needs_device
        if has_device and not target.libraries:
            reason = "it computes with no library that could be placed on the device"
            raise Unavailable(reason, impossible=True)
        run = self._once(place, call, target, forked and not has_device)
        if not backends.ALL[cell.backend].needs_proof:
            return run.outcome, None
        has_tried = run.outcome.passed and run.proof != Proof()
        if has_device and not run.proof.devices and not has_tried:
            run = self._with_proof_first(place, call, run)
        device = proven(cell, run.proof)
        check_untroubled(cell, run.outcome)
        return run.outcome, device

    def close(self) -> None:
        self._drop_warm()
        self._unforkable.clear()

    def _drop_warm(self) -> None:
        if self._warm:
            self._warm[1].close()
        self._warm = None

    def _with_proof_first(self, place: RunContext, call: Call, first: Run) -> Run:
        """A crash, a hang, os._exit or a broken GPU leaves no process to give the proof."""
        again = self._once(place, call, replace(place.target, early=True), forked=False)
        # The first run's time included the opening of the device.
        both = distinct(place.cell.case.symptom, [first.outcome, again.outcome])
        if again.proof.devices and first.outcome.kind != "timeout" and len(both) > 1:
            proven(place.cell, again.proof)
            raise Unavailable("it fails in one way, and in another once its device is proven")
        return again

    def _once(self, place: RunContext, call: Call, target: Target, forked: bool) -> Run:
        case, heading = place.cell.case, f"{place.cell}: {call.entry}"
        if forked and (probe := self._warm_probe(place)):
            return probe.run(case, call, target, heading)
        with contextlib.closing(self._start(place)) as probe:
            return probe.run(case, call, target, f"{heading}, in a new process")

    def _warm_probe(self, place: RunContext) -> Probe | None:
        """A probe that has imported just what the case would. None where it can't be forked."""
        modules, variables = place.cell.case.preloads, place.variables
        if (modules, variables) in self._unforkable:
            return None
        is_usable = self._warm and self._warm[0] == variables and self._warm[1].is_alive
        answer = self._warm[1].preload(modules) if self._warm and is_usable else "other"
        if answer == "other":
            self._drop_warm()
            self._warm = (variables, self._start(place))
            answer = self._warm[1].preload(modules)
        if self._warm and answer == "ready":
            return self._warm[1]
        self._drop_warm()
        self._unforkable.append((modules, variables))
        logs.write(str(place.cell), "can't be forked after its imports")
        return None

    def _start(self, place: RunContext) -> Probe:
        backend, as_is = backends.ALL[place.cell.backend], bool(place.cell.spec.interpreter)
        probe = Probe(place.python, place.variables, backend, as_is)
        if not probe.isolated and not backend.needs_network:
            notify(_OPEN_NETWORK)
        return probe
