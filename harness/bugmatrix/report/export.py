"""All that the report knows, as JSON."""

import functools

from bugmatrix.case.load import source_text, workaround_code
from bugmatrix.record.merge import stand_ins
from bugmatrix.report import lives
from bugmatrix.report.documents import Document, of_case, of_entry, of_error
from bugmatrix.report.wording import message_diff
from bugmatrix.survey.life import Life
from bugmatrix.survey.lines import Line
from bugmatrix.survey.reruns import Reruns, public_path
from bugmatrix.survey.transitions import Transition, transitions_of
from bugmatrix.survey.whole import Survey

FORMAT = 1


def of_survey(survey: Survey, reruns: Reruns) -> Document:
    cases = [_of_life(life, reruns) for life in survey.lives]
    return {
        "format": FORMAT,
        "releases": {package: releases.names for package, releases in survey.releases.items()},
        "cases": cases,
        "environments": dict(sorted(reruns.environments.items())),
    }


def _of_life(life: Life, reruns: Reruns) -> Document:
    case, locked = life.case, functools.partial(reruns.locked, life.case)
    cells = [
        of_entry(entry)
        | {
            "source": entry.source,
            "stale": not entry.is_fresh(case),
            "errors": [of_error(outcome) for outcome in entry.outcomes if not outcome.passed],
            "environment": entry.lock if locked(entry) else None,
            "command": reruns.run(case, entry),
        }
        for entry in life.entries
    ]
    return of_case(case) | {
        "path": public_path(case),
        "cause": "\n\n".join(lives.paragraphs(case)),
        "code": source_text(case),
        "workaround": workaround_code(case),
        "grid": case.is_grid,
        "package": life.package,
        "status": life.status.kind,
        "stand_ins": stand_ins(case, life.entries),
        "cells": cells,
        "not_tried": [
            {"backend": column.backend, "pins": pins}
            for column, missing in life.unrecorded.items()
            for pins in missing
        ],
        "strips": [_of_strip(life, strip) for strip in life.strips],
        "transitions": [_of_transition(each) for each in transitions_of(life, locked)],
    }


def _of_strip(life: Life, strip: Line) -> Document:
    names = life.names(strip.package)
    stretches = [
        {
            "from": names[each.start],
            "to": names[each.start + each.length - 1],
            "verdict": each.state.verdict,
            "evidence": each.state.evidence,
            "depends": each.state.depends,
        }
        for each in lives.stretches(strip)
    ]
    return strip.column._asdict() | {"stretches": stretches}


def _of_transition(transition: Transition) -> Document:
    line = transition.line
    return line.column._asdict() | {
        "package": line.package,
        "held": line.held,
        "from": transition.first,
        "to": transition.last,
        "change": transition.change,
        "skipped": transition.skipped,
        "blame": transition.blame,
        "grounds": transition.grounds,
        "differing": transition.differing,
        "diff": "\n".join(message_diff(transition.old.outcome, transition.new.outcome)),
    }
