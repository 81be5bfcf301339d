"""`new --run`: from a draft to a recorded case, by the commands that a contributor would give."""

import contextlib
import dataclasses
import datetime
import itertools
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from bugmatrix.authoring.draft import CaseDraft
from bugmatrix.authoring.reported_errors import steady_part
from bugmatrix.case.edit import with_cells
from bugmatrix.case.load import load_case
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, cells_of, spec_of
from bugmatrix.cli.bisect import RangeFlags, bisect
from bugmatrix.cli.check import draw_findings
from bugmatrix.cli.run import run
from bugmatrix.environment.releases import releases
from bugmatrix.environment.resolution import era
from bugmatrix.errors import Exit, Unavailable, command_line, shown
from bugmatrix.execution.executors.local import LocalExecutor
from bugmatrix.python_api.bisect import SCRIPT_TIMEOUT
from bugmatrix.python_api.check import check
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.wording import describe
from bugmatrix.runner.runner import Job
from bugmatrix.storage import write_atomically
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.masking import innermost
from bugmatrix.verdict.outcome import Outcome, Untried

# Of the releases before the one that reproduces, the bisection takes those of so long.
_LOOK_BACK = datetime.timedelta(days=365)
_STRIDE = _LOOK_BACK / 2


def finish(path: Path, draft: CaseDraft, screen: Screen) -> int:
    screen.line()
    if not draft.program.text or draft.package is None:
        screen.paragraph("It has no code, or no library, to run. The draft stays.")
        return Exit.UNTRIED
    with contextlib.closing(LocalExecutor(1, fresh=False)) as pool:
        cell = _reproduce(path, draft, pool, screen)
        if cell is None:
            command = command_line("bisect", [path], "--coarse", "--record")
            hint = f"Mend the draft, and go on with: {command}"
            screen.line(f"It doesn't reproduce, so nothing is recorded. {hint}")
            return Exit.DIFFERS
        held = _held(cell, draft.package, pool, screen)
    first = _first_release(draft.package, cell.spec.pins.get(draft.package))
    # Their reports are for the reader, and standard output may be kept for JSON.
    with contextlib.redirect_stdout(screen.stream):
        along = RangeFlags(package=draft.package, start=first)
        status = bisect(str(path), along=along, pins=held, coarse=True, record=True)
        if status != Exit.INTERRUPTED:
            status = run(str(path), record=True) or status
    if status != Exit.INTERRUPTED:
        checked = check(path)
        screen.line()
        screen.line(
            f"{shown(path)} is recorded." + (" Left to do:" if checked.findings else ""), "bold"
        )
        draw_findings(screen, checked)
    return status


def _reproduce(path: Path, draft: CaseDraft, pool: LocalExecutor, screen: Screen) -> Cell | None:
    """The first cell that shows the symptom. Where the report gave none, its failure is taken."""
    case, untried, was_tried = load_case(path), [], False
    cells = cells_of(case, "cpu")
    for cell in itertools.chain(cells, _guesses(case, draft)):
        try:
            outcome = _outcome(cell, pool, screen)
        except Unavailable as error:
            untried.append(error)
            continue
        if not case.symptom and (keys := _keys_of(outcome)):
            write_atomically(path, dataclasses.replace(draft, symptom=keys).source.encode())
            case = load_case(path)
            screen.paragraph(f"The symptom is now: {case.symptom}")
        if _shows(case, outcome):
            write_atomically(path, with_cells(case, [cell.spec.pins]))
            return Cell(case, cell.spec, cell.backend)
        was_tried = True
    if untried and not was_tried:
        raise untried[0]
    return None


def _guesses(case: Case, draft: CaseDraft) -> Iterator[Cell]:
    """Where the report names no version of a bug that has gone: older ones, half a year apart."""
    package, before = str(draft.package), datetime.datetime.now(datetime.UTC)
    if package in draft.reported or draft.program.missing:
        return
    before = era.midnight(draft.date) if draft.date else before
    earlier = (era.newest(releases(package).values(), before - _STRIDE * n) for n in range(1, 9))
    for version in dict.fromkeys(str(release.version) for release in earlier if release):
        yield Cell(case, spec_of(case, {package: version}, "cpu", Overrides()), "cpu")


def _outcome(cell: Cell, pool: LocalExecutor, screen: Screen) -> Outcome:
    ((_, seen, _),) = pool.measure([Job(cell)])
    if isinstance(seen, Untried):
        screen.paragraph(f"{cell.spec}: unavailable: {seen.reason}")
        raise Unavailable(seen.reason)
    screen.paragraph(f"{cell.spec}: {describe(seen.outcomes[0])}", most=3)
    return seen.outcomes[0]


def _shows(case: Case, outcome: Outcome) -> bool:
    symptom = case.symptom
    return bool(symptom and any(matches(symptom, each) for each in (outcome, *outcome.warnings)))


def _keys_of(outcome: Outcome) -> dict[str, object]:
    """An error that shows only that the code is incomplete, or the version wrong, is no symptom."""
    if outcome.origin == "check":
        return {"wrong_value": True}
    if outcome.origin or outcome.short_type in ("NameError", "FileNotFoundError", "SystemExit"):
        return {}
    if outcome.kind == "exception":
        inner = (innermost(outcome.message) or "").partition(":")[2]
        return {"raises": outcome.short_type, "message": steady_part(inner or outcome.message)}
    if outcome.kind == "signal":
        return {"crashes": outcome.type}
    return {"hangs": SCRIPT_TIMEOUT} if outcome.kind == "timeout" else {}


def _held(cell: Cell, package: str, pool: LocalExecutor, screen: Screen) -> list[str]:
    """The other pins of the report, if the bug is one of that pair of versions."""
    pins = cell.spec.pins
    others = [f"{name}=={version}" for name, version in pins.items() if name != package]
    if others and package in pins:
        alone = spec_of(cell.case, {package: pins[package]}, cell.backend, Overrides())
        with contextlib.suppress(Unavailable):
            if _shows(cell.case, _outcome(Cell(cell.case, alone, cell.backend), pool, screen)):
                return []
    return others


def _first_release(package: str, failing: str | None) -> str | None:
    dated = [r for r in releases(package).values() if r.date and not r.yanked]
    own = next((r for r in dated if failing and r.version == Version(failing)), None)
    if own is None or own.date is None:
        return None
    recent = [r for r in dated if r.date and r.date >= own.date - _LOOK_BACK]
    return str(min(r.version for r in recent if not r.version.is_prerelease or r is own))
