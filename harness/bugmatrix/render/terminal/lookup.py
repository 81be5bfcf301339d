"""What `lookup` says of a case, as text and as JSON."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from bugmatrix.case.load import workaround_code
from bugmatrix.case.model import Case
from bugmatrix.errors import shown
from bugmatrix.history.exposure import Exposure
from bugmatrix.history.span import Span, believed, spans_of
from bugmatrix.matching.matcher import Match
from bugmatrix.record.model import Entry
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import listing, named
from bugmatrix.verdict.outcome import AFFECTED


def of_match(match: Match, entries: Sequence[Entry]) -> dict[str, Any]:
    return _about(match.case, entries) | {
        "error": {"type": match.error.type or None, "message": match.error.message},
        "verdict": "reproduces" if match.is_symptom else "changed",
        "evidence": "message and frames" if match.frames_agree else "message",
    }


def of_exposure(exposure: Exposure, entries: Sequence[Entry]) -> dict[str, Any]:
    return _about(exposure.case, entries) | {
        "verdict": exposure.nearest[0].verdict,
        "evidence": exposure.evidence,
        "silent": exposure.is_silent,
        "backends": exposure.backends,
        "nearest": [{"pins": each.pins, "verdict": each.verdict} for each in exposure.nearest],
    }


def _about(case: Case, entries: Sequence[Entry]) -> dict[str, Any]:
    spans = spans_of(case, entries)
    return {
        "case": case.slug,
        "path": case.file,
        "title": case.title,
        "cause": case.docstring.partition("\n")[2].strip(),
        "report": case.report,
        "backends": _backends(case, entries),
        "versions": [dataclasses.asdict(span) for span in spans],
        "fixed_in": {span.package: span.fixed for span in spans if span.fixed} or None,
        "workaround": workaround_code(case),
    }


def _backends(case: Case, entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(entry.backend for entry in believed(case, entries)))


def draw_match(screen: Screen, match: Match, entries: Sequence[Entry]) -> None:
    case, error = match.case, match.error
    screen.paragraph(f"{case.slug}: {case.title}", style="bold")
    said = ": ".join(filter(None, [error.type, " ".join(error.message.split())]))
    screen.paragraph(f"Your error: {said}", 2, most=2)
    if not match.is_symptom:
        screen.paragraph("On some versions, this case fails so, and not as it was reported.", 2)
    if not match.frames_agree:
        screen.paragraph("Only the message says so: check that the cause fits your code.", 2)
    for paragraph in case.docstring.split("\n\n")[1:]:
        screen.line()
        screen.paragraph(" ".join(paragraph.split()), 2, hanging=0)
    screen.line()
    _draw_history(screen, case, entries)
    if case.report:
        screen.line(f"  Report:   {case.report}")
    screen.line(f"  File:     {shown(case.path)}")
    if code := workaround_code(case):
        failing = [entry for entry in believed(case, entries) if entry.verdict in AFFECTED]
        works = sum(bool(entry.workaround and entry.workaround.passed) for entry in failing)
        screen.line()
        screen.paragraph(f"What works instead ({works} of {len(failing)} affected cells):", 2)
        for line in code.split("\n"):
            screen.line(f"    {line}".rstrip())
    screen.line()


def _draw_history(screen: Screen, case: Case, entries: Sequence[Entry]) -> None:
    spans, backends = spans_of(case, entries), _backends(case, entries)
    where = "" if backends == ["cpu"] else f", on {listing(backends)}"
    affected = "; ".join(map(_affected, spans)) or "the newest releases, when it was recorded"
    screen.paragraph(f"Affected: {affected}{where}", 2, hanging=10)
    caveat = ", the first release after those that was measured to pass"
    screen.paragraph(f"Fixed:    {_fix(spans, caveat)}", 2, hanging=10)


def _affected(span: Span) -> str:
    ranges = [first if first == last else f"{first} to {last}" for first, last in span.ranges]
    passing = f" ({span.unaffected} passes)" if span.unaffected else ""
    return f"{span.package} {listing(ranges)}{passing}"


def _fix(spans: Sequence[Span], caveat: str = "") -> str:
    if fixes := [f"{span.package} {span.fixed}" for span in spans if span.fixed]:
        return f"in {' or '.join(fixes)}{caveat}"
    newest = listing([f"{span.package} {span.newest}" for span in spans])
    changes = listing([f"{span.package} {span.changed}" for span in spans if span.changed])
    otherwise = f"; {changes} fails in another way" if changes else ""
    return f"in no release that was measured{f', up to {newest}' if newest else ''}{otherwise}"


def draw_exposure(screen: Screen, exposure: Exposure, entries: Sequence[Entry]) -> None:
    case = exposure.case
    cells = [f"{entry.verdict} on {named(entry.pins)}" for entry in exposure.nearest[:3]]
    where = "" if exposure.backends == ("cpu",) else f" ({listing(exposure.backends)})"
    screen.paragraph(f"{case.slug}: {case.title}", 2)
    screen.paragraph(f"{exposure.evidence.capitalize()}{where}: {'; '.join(cells)}.", 6)
    screen.paragraph(f"Fixed {_fix(spans_of(case, entries))}.", 6)
