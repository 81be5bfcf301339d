"""What a reviewer would ask of a case. It reads files, and installs and runs nothing."""

import importlib.util
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from bugmatrix import project
from bugmatrix.authoring.fakes import faked_at
from bugmatrix.authoring.syntax import parse_for
from bugmatrix.case import code
from bugmatrix.case.header import Header, read_header
from bugmatrix.case.load import parse
from bugmatrix.case.model import Case, Pins
from bugmatrix.cells import Cell, cells_of
from bugmatrix.environment.lock_store import committed_lock
from bugmatrix.errors import command_line, shown
from bugmatrix.execution.plan import ruled_out
from bugmatrix.execution.stale import cell_of, stale_entries
from bugmatrix.paste.privacy import HOME
from bugmatrix.record.model import Entry, Record
from bugmatrix.record.store import record_path, records_of_links
from bugmatrix.recording.merge import rejudge
from bugmatrix.storage import real_path
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.outcome import Verdict


@dataclass(frozen=True)
class Finding:
    file: Path
    line: int
    cause: str
    hint: str


class Review:
    def __init__(self, case: Case, record: Record) -> None:
        self.case, self._record = case, record
        self._text = importlib.util.decode_source(case.source)
        self._tree = parse(case.path, self._text)
        self._header = read_header(case.path, self._text) or Header(case.path, 1, [], {})
        self._fresh = [e for e in rejudge(case, record.cells) if e.is_fresh(case)]
        self._again = f"Run `{command_line('run', [case.path], '--record')}`."

    def findings(self, others: Sequence["Review"]) -> list[Finding]:
        found = [*self._of_header(), *self._of_syntax(), *self._of_record(), *self._of_paths()]
        found += [*self._of_links(), *self._of_fakes(), *self._of_twins(others)]
        return sorted(found, key=lambda each: (each.file, each.line))

    def _at(self, cause: str, hint: str, *trail: str) -> Finding:
        return Finding(self.case.path, self._header.line_of(*trail), cause, hint)

    @property
    def _symptom_line(self) -> str:
        return self.case.symptom.kind if self.case.symptom else "bugmatrix"

    def _of_header(self) -> Iterator[Finding]:
        case = self.case
        if case.is_grid:
            return
        if not case.symptom:
            yield self._at(
                "it declares no symptom", 'Add one, like raises = "TypeError".', "bugmatrix"
            )
        if project.owning(case.path) != project.BUNDLED:
            return
        if not case.report:
            yield self._at("it names no report", "Set `report` to its address.", "bugmatrix")
        if "\n\n" not in case.docstring:
            line = self._tree.body[0].lineno if self._tree.body else 1
            hint = "Name the bug in its first line, and give the cause below."
            yield Finding(case.path, line, "its docstring gives no cause", hint)

    def _cells(self) -> list[Cell]:
        cells = [cell for backend in self.case.backends for cell in cells_of(self.case, backend)]
        return [cell for cell in cells if not cell.needs_device and not ruled_out(cell)]

    def _of_syntax(self) -> Iterator[Finding]:
        cells = cells_of(self.case, "cpu")
        pythons = [cell.spec.pins.get("python") for cell in cells]
        pythons += [lock.python for c in cells if (lock := committed_lock(c.spec, c.root))]
        pins = {_frozen(cell.spec.pins) for cell in cells}
        pythons += [entry.python for entry in self._record.cells if _frozen(entry.pins) in pins]
        oldest = min((Version(each) for each in pythons if each), default=None)
        if oldest is None:
            return
        version, name = (oldest.major, oldest.minor), f"Python {oldest.major}.{oldest.minor}"
        hint = f"Write it in the older way, or take the cells on {name} out of the matrix."
        try:
            parse_for(self._text, version)
        except SyntaxError as error:
            cause = f"{name}, the oldest of its matrix, can't read this: {error.msg}"
            yield Finding(self.case.path, error.lineno or 1, cause, hint)

    def _stale_in_matrix(self) -> list[Entry]:
        """Return the stale cells that the case still names. The others are only kept."""
        case = self.case
        named = {_frozen(cell.spec.pins) for cell in cells_of(case, "cpu")}
        return [
            entry
            for entry in stale_entries(case, self._record.cells)
            if entry.source == "lock" and entry.backend in case.backends
            if _frozen(entry.pins) in named
        ]

    def _of_links(self) -> Iterator[Finding]:
        used = record_path(self.case)
        for path in records_of_links(self.case):
            if real_path(path) != real_path(used):
                cause = f"it lies beside a link to a case whose record is {shown(used)}"
                yield Finding(path, 1, cause, "Remove one of the two: this one is never read.")

    def _of_record(self) -> Iterator[Finding]:
        case, entries, fresh = self.case, self._record.cells, self._fresh
        if not entries:
            yield self._at("it has no record", self._again)
            return
        if stale := self._stale_in_matrix():
            cause = f"the case has changed since {len(stale)} of its cells were recorded"
            is_here = all(cell_of(case, entry) for entry in stale)
            rest = "" if is_here else " Do so on each platform of the record, or add --prune."
            yield self._at(f"its record is stale: {cause}", self._again + rest)
            if not fresh:
                return
        elif [e.verdict for e in fresh] != [e.verdict for e in entries if e.is_fresh(case)]:
            yield self._at(
                "its record has the verdicts of another symptom", self._again, self._symptom_line
            )
        if case.symptom and not any(_shows_the_bug(case, entry) for entry in fresh):
            hint = (
                "Add a version that has the bug to the matrix, or mend the symptom. Then record it."
            )
            yield self._at("no recorded cell reproduces it", hint, self._symptom_line)
        tries = [e.workaround for e in fresh if e.verdict is Verdict.REPRODUCES and e.workaround]
        if tries and not any(each.passed for each in tries):
            line = code.functions(self._tree)["workaround"].lineno
            cause = (
                f"workaround() fails wherever the bug shows: {tries[0].short_type or tries[0].kind}"
            )
            yield Finding(case.path, line, cause, "Mend it and record again, or remove it.")
        known = {(e.backend, _frozen(e.pins)) for e in entries if e.source == "lock"}
        for cell in self._cells():
            if (cell.backend, _frozen(cell.spec.pins)) not in known:
                hint = f"{self._again} If the cell can't be had, take it out of the matrix."
                trail = [word for pin in list(cell.spec.pins.items())[:1] for word in pin]
                yield self._at(f"{cell} is not recorded", hint, "matrix", *trail)

    def _of_paths(self) -> Iterator[Finding]:
        path = record_path(self.case)
        recorded = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        for file, text in ((self.case.path, self._text), (path, recorded)):
            for number, line in enumerate(text.split("\n"), 1):
                if home := HOME.search(line):
                    hint = "Take it out of the case: each run has an empty working folder and home."
                    yield Finding(file, number, f"`{home[0]}` is a personal path", hint)

    def _of_fakes(self) -> Iterator[Finding]:
        reproducing = [
            o for e in self._fresh if e.verdict is Verdict.REPRODUCES for o in e.outcomes
        ]
        if self.case.symptom:
            for line in faked_at(self._tree, self.case.symptom, reproducing):
                hint = "Call the library so that the symptom comes from there."
                yield Finding(
                    self.case.path, line, "the case brings its symptom about itself", hint
                )

    def _of_twins(self, others: Sequence["Review"]) -> Iterator[Finding]:
        for other in others:
            if other.case.file != self.case.file and self._is_twin(other):
                cause = f"{shown(other.case.path)} has the same report and symptom"
                yield self._at(
                    cause, "Add your versions to that case's matrix, and remove this one.", "report"
                )

    def _is_twin(self, other: "Review") -> bool:
        """Unless the records show that the two behave differently on the same versions."""
        if not self.case.report or _identity(self.case) != _identity(other.case):
            return False
        own = {(entry.backend, entry.lock): entry for entry in self._fresh}
        pairs = [(own.get((entry.backend, entry.lock)), entry) for entry in other._fresh]
        return all(one.outcome.passed == two.outcome.passed for one, two in pairs if one)


def _frozen(pins: Pins) -> frozenset[tuple[str, str]]:
    return frozenset(pins.items())


def _shows_the_bug(case: Case, entry: Entry) -> bool:
    assert case.symptom
    return any(matches(case.symptom, outcome) for outcome in entry.outcomes)


def _identity(case: Case) -> object:
    report = re.sub(r"^https?://(www\.)?|/?([?#].*)?$", "", (case.report or "").strip().lower())
    symptom = case.symptom
    names = {name.rpartition(".")[2] for name in symptom.names} if symptom else None
    return report, symptom and (symptom.kind, names, (symptom.message or "").split())
