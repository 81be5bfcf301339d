"""The parts of JSON that several commands share."""

from typing import Any

import msgspec

from bugmatrix.case.model import Case
from bugmatrix.record.model import Entry
from bugmatrix.verdict.masking import innermost
from bugmatrix.verdict.outcome import Outcome

Document = dict[str, Any]


def of_entry(entry: Entry) -> Document:
    failures = [outcome for outcome in entry.outcomes if not outcome.passed]
    return {
        "python": entry.python,
        "packages": entry.packages,
        "backend": entry.backend,
        "platform": entry.platform,
        "pins": entry.pins,
        "verdict": entry.verdict,
        "error": of_error(failures[0]) if failures else None,
        "workaround": entry.workaround and ("works" if entry.workaround.passed else "fails"),
        "device": entry.device and msgspec.structs.asdict(entry.device),
        "notes": entry.notes,
    }


def of_error(outcome: Outcome) -> Document:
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
