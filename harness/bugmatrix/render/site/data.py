"""What the scripts of the pages are given."""

import itertools
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from packaging.requirements import Requirement

from bugmatrix.case.model import COMPILE_ONLY, Case
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.comparison import candidates
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.reruns import Reruns
from bugmatrix.history.series import ReleaseStatus, end_alike
from bugmatrix.history.transitions import Transition
from bugmatrix.matching.known_errors import BLURS, known_errors_of
from bugmatrix.record.model import Entry
from bugmatrix.render import labels
from bugmatrix.render.text import named, plain
from bugmatrix.render.wording import describe, message_of
from bugmatrix.verdict.outcome import Outcome

Data = dict[str, Any]
_SEARCHED, _SHOWN = 400, 600  # characters of a message


def anchor(entry: Entry) -> str:
    """The name of a cell in an address. It stays the same from one report to the next."""
    source = [] if entry.source == "lock" else [entry.source]
    pins = [f"{name}-{version}" for name, version in entry.pins.items()]
    return re.sub(r"[^\w.,-]", "_", ",".join([entry.backend, *pins, entry.platform, *source]))


def of_overview(
    corpus: Corpus, rows: Sequence[CaseHistory], found: Mapping[str, list[Transition]]
) -> Data:
    return {
        "blurs": [(pattern.pattern, replacement) for pattern, replacement in BLURS],
        "releases": {package: releases.names for package, releases in corpus.releases.items()},
        "rows": [_of_row(history, found[history.case.file]) for history in rows],
    }


def _of_row(history: CaseHistory, transitions: list[Transition]) -> Data:
    case = history.case
    wordings = known_errors_of(case, history.entries)
    failures = {o.signature: o for entry in history.entries for o in entry.outcomes if not o.passed}
    messages = sorted({describe(outcome)[:_SEARCHED] for outcome in failures.values()})
    words = [case.slug, case.docstring, str(case.symptom or ""), case.report or "", *messages]
    affected: dict[tuple[str, str], set[int]] = {}
    for line in [*history.strips, *history.lines]:
        places = [place for place, state in enumerate(line.states) if state.has_the_bug]
        affected.setdefault((line.package, line.column.backend), set()).update(places)
    others = [each.line.package for each in transitions]
    failing = {backend for (_, backend), places in affected.items() if places}
    return {
        "text": plain(" ".join(words)),
        "errors": sorted({(w.core.blurred, *sorted(w.types)) for w in wordings if w.core.blurred}),
        "packages": _packages(case, history.package, others),
        "symptom": case.symptom.kind if case.symptom else "none",
        "backends": sorted(failing or {column.backend for column in history.columns}),
        "open": history.status.kind == "open",
        "affected": [(*key, sorted(places)) for key, places in affected.items() if places],
    }


def _packages(case: Case, main: str | None, others: Sequence[str]) -> list[str]:
    """Not those that are pinned only so that the rest can be installed."""
    needed = {Requirement(text).name for text in case.dependencies} - {"python"}
    return sorted({*filter(None, [main]), *needed, *others})


def of_cells(history: CaseHistory, reruns: Reruns) -> Data:
    case, texts = history.case, dict[Outcome, int]()
    cells = {
        anchor(entry): {
            "title": named(entry.pins),
            "verdict": entry.verdict,
            "stale": not entry.is_fresh(case),
            "where": _where(entry),
            "outcomes": [texts.setdefault(each, len(texts)) for each in entry.outcomes],
            "workaround": entry.workaround and _of_workaround(entry.workaround),
            "notes": list(map(plain, entry.notes)),
            "versions": entry.lock if reruns.locked(case, entry) else entry.point.versions,
            "command": plain(reruns.run(case, entry)),
        }
        for entry in history.entries
    }
    return {"cells": cells, "outcomes": [plain(_traceback(outcome)) for outcome in texts]}


def _where(entry: Entry) -> str:
    parts = [f"On {entry.backend}, {entry.platform}."]
    if entry.backend in COMPILE_ONLY:
        parts.append(f"It was {labels.ONLY_COMPILED}.")
    if device := entry.device:
        driver = f" ({device.driver})" if device.driver else ""
        parts.append(f"Device: {device.count} x {device.kind or device.platform}{driver}.")
    if entry.source != "lock":
        parts.append(f"It ran from a local {entry.source}, so no lock has its versions.")
    return plain(" ".join(parts))


def _of_workaround(outcome: Outcome) -> str:
    return "It works." if outcome.passed else plain(f"It fails: {describe(outcome)[:_SHOWN]}")


def _traceback(outcome: Outcome) -> str:
    if outcome.kind not in ("exception", "warning"):
        return describe(outcome).capitalize() if outcome.passed else describe(outcome)
    frames = ["Traceback (the innermost frames, the most recent last):"] * bool(outcome.frames)
    frames += [f"  {frame}" for frame in outcome.frames]
    return "\n".join([*frames, f"{outcome.type}: {message_of(outcome)}".removesuffix(": ")])


class _Errors:
    """The errors of some cells by number, and the pairs of them that are one error."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.alike: set[tuple[int, int]] = set()
        self._numbers: dict[Hashable, int] = {}

    def number(self, entry: Entry) -> int:
        told = [(each.signature, each.varies and each.message) for each in entry.outcomes]
        number = self._numbers.setdefault((entry.verdict, *told), len(self._numbers))
        if number == len(self.texts):
            self.texts.append(plain(describe(entry.outcome)[:_SHOWN]))
        return number

    def compare(self, entries: Iterable[Entry | None]) -> None:
        numbered = {self.number(entry): entry for entry in entries if entry}
        pairs = itertools.combinations(sorted(numbered), 2)
        self.alike |= {(i, j) for i, j in pairs if end_alike(numbered[i], numbered[j])}


def of_comparisons(corpus: Corpus, pages: Mapping[str, str]) -> Data:
    """Each line is the number of a state for each release, since few states differ."""
    states: dict[Hashable, int] = {}
    errors = _Errors()

    def number(state: ReleaseStatus) -> int:
        error = errors.number(state.failure) if state.failure else None
        key = (str(state), state.verdict, state.is_known, state.passes, error)
        return states.setdefault(key, len(states))

    packages: dict[str, Data] = {}
    for index, history in enumerate(corpus.histories):
        for package in sorted({line.package for line in [*history.lines, *history.strips]}):
            for lines in candidates(history, package):
                own = packages.setdefault(package, {"columns": []})
                listed = [
                    (
                        plain(labels.setting(line)),
                        line.held is not None,
                        [*map(number, line.states)],
                    )
                    for line in lines
                ]
                own["columns"].append((index, listed))
                for line in lines:
                    errors.compare(state.failure for state in line.states)
    order = sorted(packages, key=lambda package: (-len(packages[package]["columns"]), package))
    return {
        "packages": {p: packages[p] | {"releases": corpus.releases[p].names} for p in order},
        "cases": [
            (plain(history.case.slug), plain(history.case.title), pages[history.case.file])
            for history in corpus.histories
        ],
        "states": list(states),
        "errors": errors.texts,
        "alike": sorted(errors.alike),
        "headings": labels.HEADINGS,
    }
