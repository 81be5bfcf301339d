"""All that the report knows, as JSON."""

import functools

from bugmatrix.case.load import source_text, workaround_code
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.judging import stand_ins
from bugmatrix.history.reruns import Reruns, public_path
from bugmatrix.history.series import Series
from bugmatrix.history.transitions import Transition, transitions_of
from bugmatrix.render import labels
from bugmatrix.render.json.common import Document, of_case, of_entry, of_error
from bugmatrix.render.wording import message_diff

FORMAT = 1


def of_corpus(corpus: Corpus, reruns: Reruns) -> Document:
    cases = [_of_life(history, reruns) for history in corpus.histories]
    return {
        "format": FORMAT,
        "releases": {package: releases.names for package, releases in corpus.releases.items()},
        "cases": cases,
        "environments": dict(sorted(reruns.environments.items())),
    }


def _of_life(history: CaseHistory, reruns: Reruns) -> Document:
    case, locked = history.case, functools.partial(reruns.locked, history.case)
    cells = [
        of_entry(entry)
        | {
            "source": entry.source,
            "stale": not entry.is_fresh(case),
            "errors": [of_error(outcome) for outcome in entry.outcomes if not outcome.passed],
            "environment": entry.lock if locked(entry) else None,
            "command": reruns.run(case, entry),
        }
        for entry in history.entries
    ]
    return of_case(case) | {
        "path": public_path(case),
        "cause": "\n\n".join(labels.paragraphs(case)),
        "code": source_text(case),
        "workaround": workaround_code(case),
        "grid": case.is_grid,
        "package": history.package,
        "status": history.status.kind,
        "stand_ins": stand_ins(case, history.entries),
        "cells": cells,
        "not_tried": [
            {"backend": column.backend, "pins": pins}
            for column, missing in history.unrecorded.items()
            for pins in missing
        ],
        "strips": [_of_strip(history, strip) for strip in history.strips],
        "transitions": [_of_transition(each) for each in transitions_of(history, locked)],
    }


def _of_strip(history: CaseHistory, strip: Series) -> Document:
    names = history.names(strip.package)
    stretches = [
        {
            "from": names[each.start],
            "to": names[each.start + each.length - 1],
            "verdict": each.state.verdict,
            "evidence": each.state.evidence,
            "depends": each.state.depends,
        }
        for each in labels.stretches(strip)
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
