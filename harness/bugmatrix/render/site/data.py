"""The data that the scripts of the pages are given."""

import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix import backends
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.comparison import comparable_series, differences
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.reruns import Reruns
from bugmatrix.history.series import ReleaseStatus, Series
from bugmatrix.history.transitions import Transition
from bugmatrix.matching.known_errors import BLURS, known_errors_of
from bugmatrix.record.model import Entry
from bugmatrix.render import labels
from bugmatrix.render.text import named, plain
from bugmatrix.verdict.describe import describe, message_of
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms import KINDS

Data = dict[str, Any]
_SEARCHED, _SHOWN = 400, 600  # characters of a message


def anchor(entry: Entry) -> str:
    """Return a cell's name in an address, which stays the same from one report to the next."""
    source = [] if entry.source == "lock" else [entry.source]
    pins = [f"{name}-{version}" for name, version in entry.pins.items()]
    return re.sub(r"[^\w.,-]", "_", ",".join([entry.backend, *pins, entry.platform, *source]))


def of_overview(corpus: Corpus, rows: Mapping[CaseHistory, list[Transition]]) -> Data:
    return {
        "blurs": [(pattern.pattern, replacement) for pattern, replacement in BLURS],
        "symptoms": {key: kind.label for key, kind in KINDS.items()} | {"none": "none declared"},
        "releases": {name: list(map(str, releases)) for name, releases in corpus.releases.items()},
        "rows": [_of_row(corpus, history, transitions) for history, transitions in rows.items()],
    }


def _of_row(corpus: Corpus, history: CaseHistory, transitions: list[Transition]) -> Data:
    case, errors = history.case, known_errors_of(history)
    failures = {o.signature: o for entry in history.entries for o in entry.outcomes if not o.passed}
    messages = sorted({describe(outcome)[:_SEARCHED] for outcome in failures.values()})
    words = [case.slug, case.docstring, str(case.symptom or ""), case.report or "", *messages]
    # A package that is pinned only so that the rest can be installed is left out.
    packages = {Requirement(text).name for text in case.dependencies} - {"python"}
    packages.update(filter(None, [history.package, *(t.series.package for t in transitions)]))
    others = sorted(packages.intersection(corpus.releases) - {history.package})
    merged = [series for package in others for series in history.merged_series(package)]
    marks = {
        (s.package, s.column.backend, "".join(_mark(s.at(v)) for v in corpus.releases[s.package]))
        for s in [*history.strips, *history.series, *merged]
    }
    failing = {entry.backend for entry in history.affected_cells}
    return {
        "text": plain(" ".join(words)),
        "errors": sorted({(e.core.blurred, *sorted(e.types)) for e in errors if e.core.blurred}),
        "packages": sorted(packages),
        "symptom": case.symptom.kind if case.symptom else "none",
        "backends": sorted(failing or {column.backend for column in history.columns}),
        "open": history.status.kind == "open",
        "marks": sorted(marks),
    }


def _mark(status: ReleaseStatus) -> str:
    """Return `x` for a release that has the bug, `-` for one that lacks it, or else `?`."""
    if status.evidence in ("stale", "none"):
        return "?"
    return "x" if status.has_the_bug else "-"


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
            "versions": entry.lock if reruns.environment(case, entry) else entry.versions,
            "command": plain(reruns.run(case, entry)),
        }
        for entry in history.entries
    }
    return {"cells": cells, "outcomes": [plain(_traceback(outcome)) for outcome in texts]}


def _where(entry: Entry) -> str:
    parts = [f"On {entry.backend}, {entry.platform}."]
    if backends.compiles_only(entry.backend):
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
    heading = ["Traceback (the innermost frames, the most recent last):"] if outcome.frames else []
    frames = [f"  {frame}" for frame in outcome.frames]
    return "\n".join(
        [*heading, *frames, f"{outcome.type}: {message_of(outcome)}".removesuffix(": ")]
    )


def of_comparisons(corpus: Corpus, pages: Mapping[str, str]) -> Data:
    """Return the answer of `diff` for every pair of releases, so that the page needs no rules."""
    statuses: dict[Hashable, tuple[int, ReleaseStatus]] = {}

    def number(status: ReleaseStatus) -> int:
        outcomes = status.failure.outcomes if status.failure else ()
        error = [(each.signature, each.message if each.varies else "") for each in outcomes]
        key = (status.evidence, status.verdict, status.depends, status.is_before_bug, *error)
        return statuses.setdefault(key, (len(statuses), status))[0]

    packages: dict[str, list[Data]] = {}
    for index, history in enumerate(corpus.histories):
        for package in sorted({series.package for series in [*history.series, *history.strips]}):
            for group in comparable_series(history, package):
                column = _of_column(history, group, corpus.releases[package], number)
                packages.setdefault(package, []).append({"case": index} | column)
    return {
        "packages": {
            name: {"columns": packages[name], "releases": list(map(str, corpus.releases[name]))}
            for name in sorted(packages, key=lambda name: (-len(packages[name]), name))
        },
        "cases": [
            (plain(history.case.slug), plain(history.case.title), pages[history.case.file])
            for history in corpus.histories
        ],
        "statuses": [
            (
                str(s),
                s.verdict,
                s.evidence,
                s.failure and plain(describe(s.failure.outcome)[:_SHOWN]),
            )
            for _, s in statuses.values()
        ],
        "headings": labels.HEADINGS,
    }


def _of_column(
    history: CaseHistory,
    group: list[Series],
    releases: list[Version],
    number: Callable[[ReleaseStatus], int],
) -> Data:
    """Return one column's answers. Releases with the same statuses are one kind, and share them."""
    rows = [tuple(number(series.at(version)) for series in group) for version in releases]
    examples = dict(zip(rows, releases, strict=True))
    kinds = {row: kind for kind, row in enumerate(examples)}

    def answer(old: Version, new: Version) -> list[tuple[int, str]]:
        found = differences(history, group, old, new)
        return [(group.index(each.series), labels.effect(each)) for each in found]

    return {
        "settings": [plain(labels.setting(series)) for series in group],
        "kinds": [kinds[row] for row in rows],
        "statuses": list(examples),
        "answers": [[answer(old, new) for new in examples.values()] for old in examples.values()],
    }
