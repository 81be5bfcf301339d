"""`bugmatrix list` and `bugmatrix show`, which read the records and install nothing."""

import collections
import sys

from bugmatrix.case.find import find_case, find_cases
from bugmatrix.case.load import workaround_code
from bugmatrix.case.model import Case
from bugmatrix.cells import matrix_pins
from bugmatrix.cli.flags import Cases, Json
from bugmatrix.errors import shown
from bugmatrix.execution.stale import stale_entries
from bugmatrix.history.judging import rejudge, stand_ins
from bugmatrix.record.model import Entry
from bugmatrix.record.store import read_record
from bugmatrix.render.json import common
from bugmatrix.render.terminal.grid import GridCell, draw_case, grid_cell_of_entry
from bugmatrix.render.terminal.saving import stale_advice
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count
from bugmatrix.render.wording import describe
from bugmatrix.verdict.judge import shows_symptom
from bugmatrix.verdict.outcome import Verdict


def list_cases(*cases: Cases, json: Json = False) -> None:
    """List the cases, with a count of their recorded verdicts."""
    tallies = [(case, _tally(case, _entries(case))) for case in find_cases(cases)]
    if json:
        listed = [common.of_case(case) | {"verdicts": tally} for case, tally in tallies]
        print_document({"cases": listed})
        return
    screen = Screen(sys.stdout)
    for case, tally in tallies:
        screen.line(case.slug, "bold")
        screen.paragraph(case.title, 2)
        for line in screen.wrap(", ".join(f"{n} {word}" for word, n in tally.items()), 2):
            screen.verdicts(line)


def show(case: Cases, /, *, json: Json = False) -> None:
    """Show a case: its cause, its recorded verdicts and its workaround."""
    one = find_case(case)
    entries = _entries(one)
    if not json:
        _show(Screen(sys.stdout), one, entries)
        return
    cells = [
        {"case": one.slug, **common.of_entry(entry), "stale": not entry.is_fresh(one)}
        for entry in entries
    ]
    about = {"docstring": one.docstring, "stand_ins": stand_ins(one, entries), "cells": cells}
    print_document(common.of_case(one) | about)


def _entries(case: Case) -> list[Entry]:
    return rejudge(case, read_record(case).cells)


def _unrecorded(case: Case, entries: list[Entry]) -> list[dict[str, str]]:
    recorded = {frozenset(entry.pins.items()) for entry in entries if entry.source == "lock"}
    wanted = {frozenset(pins.items()): pins for pins in matrix_pins(case)}
    return [pins for key, pins in wanted.items() if key not in recorded]


def _tally(case: Case, entries: list[Entry]) -> dict[str, int]:
    tally = collections.Counter(str(e.verdict) if e.is_fresh(case) else "stale" for e in entries)
    tally["not recorded"] = len(_unrecorded(case, entries))
    return {str(word): tally[word] for word in [*Verdict, "stale", "not recorded"] if tally[word]}


def _show(screen: Screen, case: Case, entries: list[Entry]) -> None:
    for paragraph in case.docstring.split("\n\n"):
        screen.paragraph(" ".join(paragraph.split()), hanging=0)
        screen.line()
    screen.line(f"File:     {shown(case.path)}")
    if case.report:
        screen.line(f"Report:   {case.report}")
    reported = [case.reported_date, *(f"{name} {v}" for name, v in case.reported.items())]
    if any(reported):
        screen.paragraph(f"Reported: {', '.join(filter(None, reported))}", hanging=10)
    if others := stand_ins(case, entries):
        used = ", ".join(f"{name} {each.used} for {each.reported}" for name, each in others.items())
        screen.paragraph(f"Nearest:  {used}", hanging=10)

    platforms = {entry.platform for entry in entries}

    def column(entry: Entry) -> str:
        platform = [entry.platform] if len(platforms) > 1 else []
        source = [] if entry.source == "lock" else [f"from a local {entry.source}"]
        return ", ".join([entry.backend, *platform, *source])

    squares = [grid_cell_of_entry(case, entry, column(entry)) for entry in entries]
    first = squares[0].column if squares else case.backends[0]
    squares += [GridCell(pins, first, "not recorded") for pins in _unrecorded(case, entries)]
    draw_case(screen, case, squares)
    if advice := stale_advice([(case, stale_entries(case, entries))]):
        screen.line()
        screen.line("\n".join(advice))
    fresh = [entry for entry in entries if entry.is_fresh(case)]
    reproducing = [entry for entry in fresh if shows_symptom(case.symptom, entry.outcomes)]
    _show_wordings(screen, case, reproducing)
    _show_workaround(screen, case, reproducing)


def _show_wordings(screen: Screen, case: Case, reproducing: list[Entry]) -> None:
    outcomes = {each.signature: each for entry in reproducing for each in entry.outcomes}.values()
    # A check that its record doesn't name is taken for one that another cell names.
    is_named = any(each.check for each in outcomes)
    wordings = [
        describe(each)
        for each in outcomes
        if shows_symptom(case.symptom, [each])
        and not (is_named and each.origin == "check" and not each.check)
    ]
    if wordings:
        screen.line()
        screen.line("The error, as recorded:")
    for wording in dict.fromkeys(wordings):
        screen.paragraph(wording, 2, most=6)


def _show_workaround(screen: Screen, case: Case, reproducing: list[Entry]) -> None:
    if code := workaround_code(case):
        works = sum(bool(entry.workaround and entry.workaround.passed) for entry in reproducing)
        screen.line()
        cells = count(len(reproducing), "reproducing cell")
        screen.line(f"The workaround, which works in {works} of {cells}:")
        for line in code.split("\n"):
            screen.line(f"  {line}".rstrip())
