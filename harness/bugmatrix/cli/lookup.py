"""`bugmatrix lookup`: from an error, or from some versions, to the known cases. Offline."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bugmatrix import project
from bugmatrix.case.find import paths_in
from bugmatrix.case.load import load_case
from bugmatrix.case.model import Case, Pins
from bugmatrix.cli.flags import Json
from bugmatrix.environment.inventory import inventory
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.history.exposure import exposure
from bugmatrix.history.judging import rejudge
from bugmatrix.matching.known_errors import known_errors_of
from bugmatrix.matching.matcher import find_matches
from bugmatrix.paste import text as reading
from bugmatrix.paste.thread import read_thread
from bugmatrix.paste.tracebacks import parse_errors
from bugmatrix.paste.versions import unpinned_in, versions_in, with_builds
from bugmatrix.record.model import Entry
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal import lookup as answers
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count, listing

Known = dict[str, tuple[Case, list[Entry]]]
_SUBJECTS = ("jax", "jaxlib", "flax", "trax", "tensorflow")


def lookup(
    file: str | None = None,
    /,
    *,
    env: bool = False,
    json: Json = False,
) -> None:
    """Say which known case a traceback or a log is, and what to do about it.

    Parameters
    ----------
    file
        A traceback, a log, a thread or a notebook. By default, standard input.
    env
        List the known bugs of some versions. FILE is then an interpreter (or `current`), a
        requirements file or the output of `pip freeze`.
    """
    path = Path(file).expanduser() if file and file != "-" else None
    if env:
        _of_versions(_versions(path), _known(), json)
        return
    if path is None and sys.stdin.isatty():
        Screen(sys.stderr).line("Paste the error, and end with Ctrl-D.")
    _of_error(read_thread(path).text, _known(), json)


def _known() -> Known:
    """Return the bundled cases and the project's own, with their recorded cells."""
    own = dict(_read(project.current()))
    # A project that has copied a bundled case, to add to it, means its copy.
    copies = {mark for case, _ in own.values() for mark in _marks(case)}
    bundled = () if project.current() == project.BUNDLED else _read(project.BUNDLED)
    known = {file: each for file, each in bundled if copies.isdisjoint(_marks(each[0]))} | own
    stale = [
        case.slug
        for case, entries in known.values()
        if entries and not any(entry.is_fresh(case) for entry in entries)
    ]
    if stale:
        note = f"With a stale record, which says nothing of any version: {listing(stale)}."
        Screen(sys.stderr).paragraph(note, most=3)
    return known


def _marks(case: Case) -> set[tuple[str, str]]:
    """Return what a copy of a case has in common with it: the name, and the code or the report."""
    return {(case.slug, mark) for mark in (case.hash, case.report) if mark}


def _read(root: Path) -> Iterator[tuple[str, tuple[Case, list[Entry]]]]:
    """Yield the cases of a project. One that is damaged must not hide the others."""
    for path in paths_in(root / "cases"):
        try:
            if not (case := load_case(path)).is_grid:
                yield case.file, (case, rejudge(case, read_record(case).cells))
        except BadInput as error:
            Screen(sys.stderr).paragraph(f"Left out: {str(error).splitlines()[0]}")


def _of_error(text: str, known: Known, json: bool) -> None:
    types = {error.type for error in parse_errors(text)} or None
    wordings = [wording for each in known.values() for wording in known_errors_of(*each, types)]
    matches, errors = find_matches(text, wordings)
    if json:
        listed = [answers.of_match(match, known[match.case.file][1]) for match in matches]
        print_document({"matches": listed})
        return
    screen = Screen(sys.stdout)
    for match in matches:
        answers.draw_match(screen, match, known[match.case.file][1])
    if matches:
        return
    if errors:
        screen.paragraph(f"None of the {len(known)} known cases fits. `bugmatrix new` adds one.")
    else:
        screen.paragraph(
            "It holds no error that could be looked up. For a wrong value, a crash or a hang,"
            " `bugmatrix lookup --env` lists the known bugs of your versions."
        )


def _versions(path: Path | None) -> Pins:
    if python := _interpreter(path):
        try:
            return with_builds(inventory(python))
        except Unavailable:
            hint = "Give an interpreter, a requirements file or the output of `pip freeze`."
            raise BadInput("doesn't run as a Python", hint, python) from None
    source = path or reading.STDIN
    text = reading.clean(reading.decode(reading.read_bytes(path), source))
    # In a requirements file, a line that is commented out is not installed.
    live = re.sub(r"(?m)^[ \t]*#.*", "", text) if path and "req" in path.name.lower() else text
    versions, loose = versions_in(live), [n for n in unpinned_in(live) if n in _SUBJECTS]
    versions = {name: version for name, version in versions.items() if name not in loose}
    hint = "Give exact versions, as `pip freeze` prints them, or the interpreter that has them."
    if loose and versions.keys().isdisjoint(_SUBJECTS):
        raise BadInput(f"has no exact version of {listing(loose)}", hint, source)
    if not versions:
        raise BadInput("names no version of any package", hint, source)
    if loose:
        Screen(sys.stderr).paragraph(f"Left out, with no exact version: {listing(loose)}.")
    return versions


def _interpreter(path: Path | None) -> Path | None:
    if path is None:
        is_piped = not sys.stdin.isatty()
        return None if is_piped else Path(shutil.which("python") or sys.executable)
    if str(path) == "current":
        return Path(sys.executable)
    found = path / "bin" / "python" if path.is_dir() else Path(shutil.which(path) or path)
    # By its name: on some file systems every file is executable.
    is_python = re.fullmatch(r"(python|pypy)[\d.]*[a-z]?", found.name) and os.access(found, os.X_OK)
    return found.absolute() if is_python else None


def _of_versions(versions: Pins, known: Known, json: bool) -> None:
    found = filter(None, (exposure(case, entries, versions) for case, entries in known.values()))
    ordered = sorted(found, key=lambda each: each.order)
    sure = [each for each in ordered if each.evidence != "undecided"]
    undecided = [each for each in ordered if each.evidence == "undecided"]
    subjects = {name: versions[name] for name in (*_SUBJECTS, "python") if name in versions}
    if json:
        matches, others = (
            [answers.of_exposure(each, known[each.case.file][1]) for each in some]
            for some in (sure, undecided)
        )
        print_document({"matches": matches, "undecided": others, "versions": subjects})
        return
    screen = Screen(sys.stdout)
    named = listing([f"{name} {version}" for name, version in subjects.items()])
    screen.paragraph(
        f"{count(len(sure), 'known bug')} in {named or 'these versions'}.", style="bold"
    )
    for heading, some in (
        ("Wrong results, with no error:", [each for each in sure if each.is_silent]),
        ("Errors, crashes and hangs:", [each for each in sure if not each.is_silent]),
        ("The records can't tell for these:", undecided),
    ):
        if some:
            screen.line()
            screen.line(heading, "bold")
        for each in some:
            answers.draw_exposure(screen, each, known[each.case.file][1])
