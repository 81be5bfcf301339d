"""Whether a shorter script still shows the bug of the long one."""

import contextlib
import time

from msgspec.structs import replace

from bugmatrix import subprocesses
from bugmatrix.case.load import load_case
from bugmatrix.cells import Cell
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.runner.runner import Job, Runner
from bugmatrix.verdict.judge import distinct
from bugmatrix.verdict.outcome import Measurement, Outcome, Untried

_LEAST_LIMIT, _PLACE_DEPTH = 10.0, 3


def place_of(outcome: Outcome) -> tuple[str, ...]:
    """The innermost frames of the library. There are none where the case's own line fails."""
    frames = list(outcome.frames[-_PLACE_DEPTH:])
    own = [index for index, frame in enumerate(frames) if frame.startswith("case.py")]
    return tuple(frames[own[-1] + 1 :] if own else frames)


class ReductionOracle(contextlib.AbstractContextManager["ReductionOracle"]):
    """`control` is a cell in which the script passes, and in which a shorter one has to as well."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self.runs = cell, 0
        self.control: Cell | None = None
        self._runner, self._controller = Runner(), Runner()
        self._stack = contextlib.ExitStack()
        self._folder = self._stack.enter_context(subprocesses.scratch())
        self._limit = cell.case.timeout

    def __exit__(self, *_: object) -> None:
        self._runner.close()
        self._controller.close()
        self._stack.close()

    def begin(self) -> Outcome:
        """The outcome to keep. It is run twice: a reduction can't follow what comes and goes."""
        first = self._measure()
        started = time.monotonic()
        self._original = self._measure()
        # A script that has lost the way out of a loop must not cost two minutes each time.
        self._limit = min(self._limit, max(_LEAST_LIMIT, 5 * (time.monotonic() - started)))
        self.outcome = self._outcome(self._original)
        if _mark(self.outcome) != _mark(self._outcome(first)):
            hint = "Seed what is random. A bug that shows only now and then can't be reduced."
            raise BadInput("two runs of it end differently", hint, self.cell.case.path)
        return self.outcome

    def holds(self, source: bytes, *, in_new_process: bool = False) -> bool:
        case, path = self.cell.case, self._folder / "case.py"
        path.write_bytes(source)
        try:
            short = load_case(path, headerless=True)
        except BadInput:
            return False
        # The same imports for all, so that one probe serves. The last run does without them.
        short = replace(
            case,
            source=source,
            hash=f"{case.hash} reduced to {short.hash}",
            preloads=() if in_new_process else case.preloads,
            has_workaround=False,
            timeout=self._limit,
        )
        cell = replace(self.cell, case=short)
        seen = self._try(self._runner, cell)
        if not seen or _mark(self._outcome(seen)) != _mark(self.outcome):
            return False
        if self.control:
            passing = self._try(self._controller, replace(self.control, case=short))
            if not passing or not self._outcome(passing).passed:
                return False
        if (old := self._original.workaround) is None:
            return True
        seen = self._try(self._runner, replace(cell, case=replace(short, has_workaround=True)))
        return bool(seen and seen.workaround and seen.workaround.signature == old.signature)

    def _outcome(self, seen: Measurement) -> Outcome:
        return distinct(self.cell.case.symptom, seen.outcomes)[0]

    def _try(self, runner: Runner, cell: Cell) -> Measurement | None:
        self.runs += 1
        seen = runner.measure(Job(cell))
        return seen if isinstance(seen, Measurement) else None

    def _measure(self) -> Measurement:
        if isinstance(seen := self._runner.measure(Job(self.cell)), Untried):
            raise Unavailable(seen.reason)
        return seen


def _mark(outcome: Outcome) -> object:
    """Return what a cut has to keep. Another wrong value in the same check may be another bug."""
    check = outcome.check and outcome.check.code
    return outcome.kind, outcome.type, outcome.message, outcome.origin, check, place_of(outcome)
