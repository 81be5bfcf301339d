"""What `--json` prints."""

import json
import sys
from typing import Any

import msgspec

from bugmatrix.case.model import Case
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.matrix.results import Result
from bugmatrix.record.model import Entry
from bugmatrix.verdict.masking import innermost
from bugmatrix.verdict.outcome import Outcome, Untried

Document = dict[str, Any]


def print_document(document: Document) -> None:
    sys.stdout.write(json.dumps(msgspec.to_builtins(document), indent=1) + "\n")


def of_result(result: Result, cached: bool) -> Document:
    cell, seen = result.cell, result.observed
    if isinstance(seen, Untried):
        pins = cell.spec.pins
        document = _UNTRIED | {"backend": cell.backend, "pins": pins, "reason": seen.reason}
    else:
        assert result.entry
        pins = seen.versions
        document = of_entry(result.entry) | {"reason": None}
    return {
        "case": cell.case.slug,
        **document,
        "python": pins.get("python"),
        "packages": {name: version for name, version in pins.items() if name != "python"},
        "cached": cached,
        "recorded": result.recorded and result.recorded.verdict,
        "differs": result.differs,
        "stale": result.stale,
    }


_UNTRIED: Document = {
    "platform": PLATFORM,
    "verdict": "unavailable",
    "error": None,
    "workaround": None,
    "notes": [],
}


def of_entry(entry: Entry) -> Document:
    failures = [outcome for outcome in entry.outcomes if not outcome.passed]
    return {
        "python": entry.python,
        "packages": entry.packages,
        "backend": entry.backend,
        "platform": entry.platform,
        "pins": entry.pins,
        "verdict": entry.verdict,
        "error": _error(failures[0]) if failures else None,
        "workaround": entry.workaround and ("works" if entry.workaround.passed else "fails"),
        "notes": entry.notes,
    }


def _error(outcome: Outcome) -> Document:
    return {
        "kind": outcome.kind,
        "type": outcome.short_type or outcome.kind,
        "message": outcome.message,
        "innermost": innermost(outcome.message),
        "frames": outcome.frames,
    }


def of_case(case: Case) -> Document:
    return {
        "case": case.slug,
        "path": case.file,
        "title": case.title,
        "report": case.report,
        "reported": case.reported,
        "reported_date": case.reported_date,
        "symptom": case.symptom,
    }
