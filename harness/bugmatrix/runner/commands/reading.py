"""Turning a command's exit status, and what its Pythons noted, into an outcome."""

import os
import re
import signal
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from bugmatrix.environment.build import ADAPTER_MODULE
from bugmatrix.errors import Unavailable, Unrunnable
from bugmatrix.runner.commands import needs
from bugmatrix.runner.commands.notes import CommandNote, Started, SuiteBegan, TestNote, Uncaught
from bugmatrix.runner.probe_report import Ended, Raised
from bugmatrix.runner.reading import ReportReader
from bugmatrix.verdict import masking
from bugmatrix.verdict.describe import describe
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.outcome import FailedTest, Outcome, Suite

_NOT_FOUND = (126, 127)  # by which `sh` says that it can't start a program
_FATAL = (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL, signal.SIGFPE, signal.SIGBUS)
_CANT_START = re.compile(r"python[\d.]*: (?:can't open file|No module named|Error while finding)")
_RUNNERS_FRAME = re.compile(r"(?:_pytest|pluggy|unittest|IPython)/|<frozen ")
_NO_TEXT = Outcome("exception", "Failed")  # as of a test that was to fail, and passed
_LONGEST_LINE = 300


@dataclass(frozen=True)
class CommandReader(ReportReader):
    notes: list[CommandNote]
    python: Path
    last_noted: float  # in Unix time

    def outcome(self) -> Outcome:
        """Return the outcome. Raise Unavailable if it says nothing of the versions."""
        ending = self._command_ending()
        suite = self._suite(ending)
        self._check_interpreter()
        self._check_time(suite, ending)
        if ending.passed or (suite and not suite.failed and not self._uncaught()):
            self._check_some_test_ran(suite, ending)
        if ending.passed:
            return replace(ending, suite=suite and replace(suite, failed=()))
        if suite and suite.failed:
            return self._of_tests(suite)
        return replace(self._failure(ending), suite=suite)

    def _command_ending(self) -> Outcome:
        self._check_limits()
        if not (ended := self.report.last(Ended)):
            ending = self._ending()
            if ending.passed:
                raise Unavailable("the probe ended before the command did")
            return ending
        status = ended.status
        # A shell that has waited for the program reports its signal as a status.
        number = status - 128 if status - 128 in (*_FATAL, signal.SIGKILL) else -status
        return self._ended("signal", number) if number > 0 else self._ended("exit", status)

    def _suite(self, ending: Outcome) -> Suite | None:
        if not any(isinstance(note, SuiteBegan) for note in self.notes):
            return None
        last: dict[str, TestNote] = {}
        for note in self.notes:
            # A failure stands, though a later phase or subtest of the same test passes.
            if isinstance(note, TestNote) and not (
                note.id in last and last[note.id].result == "failed"
            ):
                last[note.id] = note
        passed, failed = [], []
        for name, note in last.items():
            name = masking.mask(name, self.paths)
            if note.result == "passed":
                passed.append(name)
            elif note.result == "failed":
                failed.append(self._failed(name, note.error))
            elif note.result != "skipped":  # The process ended in this test.
                failed.append(FailedTest(name, ending))
        skipped = len(last) - len(passed) - len(failed)
        return Suite(tuple(sorted(passed)), tuple(sorted(failed, key=lambda t: t.id)), skipped)

    def _failed(self, name: str, error: Raised | None) -> FailedTest:
        if error is None:
            return FailedTest(name, _NO_TEXT)
        outcome = self._exception(error)
        return FailedTest(name, outcome, self._need_of(error, outcome) or "")

    def _of_tests(self, suite: Suite) -> Outcome:
        """Return the outcome of tests of which some failed. A symptom stands for all of them."""
        real = [test for test in suite.failed if not test.needs]
        if not real and (not suite.passed or self.case.symptom):
            first = suite.failed[0]
            raise Unrunnable(f"{first.needs}: {first.id} gives {describe(first.error)}")
        # A hang or a crash comes first, so that the rules for those apply.
        first = min(real or suite.failed, key=lambda test: test.error.kind == "exception")
        self._check_resources(first.error, None, [])
        if symptom := self.case.symptom:
            return next((test for test in real if matches(symptom, test.error)), first).error
        ordered = (first, *(test for test in suite.failed if test is not first))
        return replace(first.error, origin=None, suite=replace(suite, failed=ordered))

    def _failure(self, ending: Outcome) -> Outcome:
        """Return the outcome of a command that failed, though no test did."""
        if ending.kind == "exit" and (error := self._uncaught()):
            outcome = self._exception(error)
            self._check_resources(outcome, error, [])
            if need := self._need_of(error, outcome):
                raise Unrunnable(f"{need}: {describe(outcome)}")
            return outcome
        self._check_resources(ending, None, [])
        if ending.kind != "exit":
            return ending
        line, ended = self._last_line(), self.report.last(Ended)
        if (ended and ended.status in _NOT_FOUND) or _CANT_START.search(line):
            raise Unrunnable(f"the command can't be started in its environment: {line}")
        if need := needs.need_in(line, self._has_network):
            raise Unrunnable(f"{need}: {line}")
        return replace(ending, last_line=line)

    def _check_some_test_ran(self, suite: Suite | None, ending: Outcome) -> None:
        if suite is None or suite.passed:
            return
        if suite.failed:
            raise Unrunnable(
                f"no test passed, though the command exits with 0: {suite.failed[0].id}"
            )
        if suite.skipped:
            raise Unrunnable(f"no test ran: all {suite.skipped} were skipped")
        said = re.findall(r"(?m)^ERROR: .*", self.report.output) or [self._last_line()]
        if ending.passed or (ending.kind == "exit" and "INTERNALERROR>" not in self.report.output):
            raise Unrunnable(f"no test was collected: {masking.mask(said[0], self.paths)}")

    def _check_time(self, suite: Suite | None, ending: Outcome) -> None:
        """Refuse a time-out of tests that were still making progress, since none of them hangs."""
        limit = self.case.time_limit
        if suite and ending.kind == "timeout" and self.period[1] - self.last_noted < limit / 2:
            raise Unrunnable(f"its tests take longer than {limit:g} s; --timeout gives them more")

    def _check_interpreter(self) -> None:
        """Refuse a run that only a Python of the machine took part in, as /usr/bin/pytest is."""
        started = [bytes.fromhex(each.path) for each in self.notes if isinstance(each, Started)]
        paths = [Path(os.fsdecode(each)) for each in started]
        if paths and not any(path.parent == self.python.parent for path in paths):
            raise Unrunnable(
                f"it ran {paths[0]}, and not the environment's Python. Write `python`, and add"
                " any program that it needs to the dependencies"
            )

    def _uncaught(self) -> Raised | None:
        return next((n.error for n in reversed(self.notes) if isinstance(n, Uncaught)), None)

    def _need_of(self, error: Raised, outcome: Outcome) -> str | None:
        if any(frame.file == f"{ADAPTER_MODULE}.py" for frame in self._frames(error)):
            raise Unavailable(
                f"it needs more than the adapter offers: {describe(outcome)}", impossible=True
            )
        if self.case.symptom and self.case.symptom.message and matches(self.case.symptom, outcome):
            return None
        return needs.need_of(error, outcome.message, self._has_network)

    def _exception(self, error: Raised) -> Outcome:
        """Return an error's outcome. With no symptom to tell it from, none is unrelated."""
        masked = zip(error.frames, self._frames(error), strict=True)
        frames = [frame for frame, shown in masked if not _RUNNERS_FRAME.match(shown.file)]
        outcome = super()._exception(replace(error, frames=frames))
        if not self.case.symptom:
            return replace(outcome, origin=None, check=None)
        is_check = self.case.tree and "AssertionError" in error.types
        return replace(outcome, origin="check") if is_check else outcome

    def _last_line(self) -> str:
        lines = masking.mask(self.report.output[-2000:], self.paths).splitlines()
        return lines[-1].strip("= ")[:_LONGEST_LINE] if lines else ""

    @property
    def _has_network(self) -> bool:
        return bool(self.case.command and self.case.command.has_network)
