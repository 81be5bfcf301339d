"""`bugmatrix new`: from a report to the draft of a case."""

import dataclasses
import sys
from pathlib import Path

from bugmatrix import project
from bugmatrix.authoring.draft import CaseDraft, draft_of, with_matrix
from bugmatrix.authoring.reported_errors import ReportedError, reported_errors
from bugmatrix.case.load import MAX_BYTES, load_case, parse
from bugmatrix.cli.finishing import finish
from bugmatrix.cli.flags import Json
from bugmatrix.cli.writing import check_free, write_new
from bugmatrix.errors import BadInput, Exit, command_line, shown
from bugmatrix.execution.choices import named_package
from bugmatrix.paste.bug_report import BugReport, parse_report
from bugmatrix.paste.github import fetch_issue, is_reference
from bugmatrix.paste.text import STDIN, read_text
from bugmatrix.render.terminal.screen import Screen, print_document


def new(
    source: str = "-",
    /,
    *,
    out: Path | None = None,
    error: int | None = None,
    report: str | None = None,
    package: str | None = None,
    run: bool = False,
    json: Json = False,
) -> int:
    """Draft a case from a bug report.

    Parameters
    ----------
    source
        A GitHub issue (its URL, or OWNER/REPO#N), a saved thread, a script or a notebook. By
        default, standard input.
    out
        The file to write. By default cases/PACKAGE/TITLE.py.
    error
        Of several errors in the report, the number of the one to take.
    report
        The address of the report, where the source doesn't have it.
    package
        Whose bug it is, and so whose releases make the matrix.
    run
        Go on to run the report's code, bisect it and record it. Read the code first.
    """
    screen = Screen(sys.stderr if json else sys.stdout)
    if out:
        check_free(out)
    thread = _thread(source, screen)
    found = reported_errors(thread)
    complaint = _choose(found, error, source != "-", screen)
    if complaint in found[1:]:  # The thread's title is about the first.
        thread = dataclasses.replace(thread, title="")
    draft = draft_of(thread, complaint, report, named_package(package))
    if not (draft.program.text or complaint) or len(draft.source.encode()) > MAX_BYTES:
        cause = "has over 1 MB of code" if draft.program.text else "has neither code nor an error"
        raise BadInput(cause, "Give the report itself.", STDIN if source == "-" else source)
    path = out or _folder() / (draft.package or "other") / f"{draft.slug}.py"
    check_free(path)
    draft = with_matrix(draft)
    write_new(path, draft.source.encode())
    _describe(screen, path, draft, draft.notes)
    status = finish(path.resolve(), draft, screen) if run else Exit.OK
    if not run:
        screen.line()
        command = command_line("bisect", [path], "--coarse", "--record")
        screen.line(f"Nothing was run. Read it, then: {command}")
    if json:
        case = load_case(path.resolve())
        about = {"symptom": case.symptom, "reported": case.reported, "missing": draft.gaps}
        errors = [str(each) for each in found]
        print_document({"case": case.slug, "path": case.file, **about, "errors": errors})
    return status


def _thread(source: str, screen: Screen) -> BugReport:
    if source == "-":
        if sys.stdin.isatty():
            screen.line("Paste the report, and end with Ctrl-D.")
        return parse_report(read_text(None))
    path = Path(source).expanduser()
    if is_reference(source) and not path.exists():
        return fetch_issue(source)
    thread = parse_report(read_text(path), path)
    if thread.script is not None:
        parse(path, thread.script)
        if "[tool.bugmatrix" in thread.script:
            raise BadInput("is a case already", "Run it, or give it to `bugmatrix bisect`.", path)
    return thread


def _choose(
    found: list[ReportedError], number: int | None, may_ask: bool, screen: Screen
) -> ReportedError | None:
    if len(found) > 1:
        screen.line(f"The report has {len(found)} errors:")
        for each, complaint in enumerate(found, 1):
            screen.paragraph(f"{each}. {complaint}", 2, hanging=3, most=2)
        while number is None and may_ask and sys.stdin.isatty():
            screen.line("Which of them is the case to show? [1]")
            answer = sys.stdin.readline().strip() or "1"
            number = int(answer) if answer in map(str, range(1, len(found) + 1)) else None
        if number is None:
            screen.line("Taking the first. --error N takes another.")
        screen.line()
    if number is not None and not 1 <= number <= len(found):
        hint = f"Give 1 to {len(found)}." if found else "Leave it out: no error was found."
        raise BadInput(f"--error {number} is none of the report's errors", hint)
    return found[(number or 1) - 1] if found else None


def _folder() -> Path:
    root = project.current()
    is_elsewhere = root == project.BUNDLED and not Path.cwd().is_relative_to(root)
    return (Path.cwd() if is_elsewhere or project.is_installed(root) else root) / "cases"


def _describe(screen: Screen, path: Path, draft: CaseDraft, notes: list[str]) -> None:
    screen.line(f"Wrote {shown(path)}", "bold")
    symptom = load_case(path.resolve()).symptom
    reported = [str(draft.date or ""), *map(" ".join, draft.reported.items())]
    for name, value in {
        "Symptom: ": symptom,
        "Reported:": ", ".join(filter(None, reported)),
        "Installs:": ", ".join(draft.dependencies),
        "Added:   ": "; ".join(draft.program.added),
    }.items():
        if value:
            screen.paragraph(f"{name} {value}", 2, hanging=10)
    for note in notes:
        screen.paragraph(note, 2)
    for gap in draft.gaps:
        screen.paragraph(f"Not found: {gap}.", 2)
