"""`bugmatrix reduce`: a script, cut down to the statements that its error needs."""

import ast
import contextlib
import io
import sys
import tokenize
import warnings
from pathlib import Path

import libcst
from packaging.version import Version

from bugmatrix import backends, project
from bugmatrix.authoring.cuts import DeltaDebugger
from bugmatrix.authoring.oracle import ReductionOracle, place_of
from bugmatrix.case.find import find_case
from bugmatrix.case.header import read_header
from bugmatrix.case.load import parse, source_text
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, cells_of
from bugmatrix.cli.flags import NO_HEADER_FLAGS, HeaderFlags, Json, With, pins_of
from bugmatrix.cli.writing import check_free, write_new
from bugmatrix.errors import BadInput, Exit, Unavailable, shown
from bugmatrix.execution.plan import check_releases
from bugmatrix.python_api.arguments import read_overrides
from bugmatrix.python_api.header_keys import amend
from bugmatrix.record.model import Entry
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count
from bugmatrix.render.wording import describe
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.outcome import Outcome


def reduce(
    case: str,
    /,
    *,
    out: Path | None = None,
    pins: With = None,
    python: str | None = None,
    backend: str | None = None,
    json: Json = False,
    keys: HeaderFlags = NO_HEADER_FLAGS,
) -> int:
    """Shrink a script for as long as it gives the same error from the same place.

    Parameters
    ----------
    case
        A case, by its path or slug, or a plain script.
    out
        The file to write. By default NAME_reduced.py, beside the original.
    python
        Use this interpreter (a path, or `current`) as it is.
    backend
        Run on this backend.
    """
    one = find_case(case, headerless=True)
    folder = Path.cwd() if project.is_installed(one.path) else one.path.parent
    check_free(out := out or folder / f"{one.slug}_reduced.py")
    screen = Screen(sys.stderr)
    with contextlib.ExitStack() as stack:
        overrides = stack.enter_context(read_overrides(pins_of(pins), python))
        one = amend(one, keys.given(), None if python else overrides.pins)
        entries = [entry for entry in read_record(one).cells if entry.is_fresh(one)]
        cells = _cells(one, backend, overrides, entries)
        check_releases(cells, overrides)
        sameness = _failing(cells, stack, screen)
        if not place_of(sameness.outcome) or sameness.outcome.origin == "check":
            _add_control(sameness, entries, screen)
        text, is_complete = _shrink(sameness, screen)
    before = source_text(one)
    write_new(out, _encoded(text))
    sizes = [len(_parts(one, each)[1].strip().split("\n")) for each in (before, text)]
    if json:
        about = {"lines_before": sizes[0], "lines": sizes[1], "runs": sameness.runs}
        print_document({"path": str(out), **about, "complete": is_complete})
    how = "" if is_complete else " Interrupted: reduce that file to go on."
    Screen(sys.stderr if json else sys.stdout).line(
        f"Wrote {shown(out)}: {sizes[1]} of {count(sizes[0], 'line')}, after"
        f" {count(sameness.runs, 'run')}.{how}"
    )
    return Exit.OK if is_complete else Exit.INTERRUPTED


def _cells(case: Case, backend: str | None, overrides: Overrides, known: list[Entry]) -> list[Cell]:
    """Those that the record has failing first, and the newest of them."""
    if backend and (reason := case.unfit_for(backends.check_name(backend))):
        raise BadInput(reason, "Give another --backend, or change the case.", case.path)
    absent = backends.absent()
    names = [backend] if backend else [name for name in case.backends if name not in absent]
    cells = [cell for name in names or case.backends for cell in cells_of(case, name, overrides)]
    failing = [(e.backend, e.pins) for e in known if e.verdict in ("reproduces", "fails")]

    def rank(cell: Cell) -> tuple[bool, int, list[Version]]:
        is_known = (cell.backend, cell.spec.pins) in failing
        is_reported = cell.spec.pins.items() <= case.reported.items()
        first = -case.backends.index(cell.backend)
        return is_known, 2 * first + is_reported, list(map(Version, cell.spec.pins.values()))

    return sorted(cells, key=rank, reverse=True)


def _failing(cells: list[Cell], stack: contextlib.ExitStack, screen: Screen) -> ReductionOracle:
    case = cells[0].case
    untried: Unavailable | None = None
    seen: Outcome | None = None
    for cell in cells:
        with contextlib.ExitStack() as own:
            sameness = own.enter_context(ReductionOracle(cell))
            try:
                seen = sameness.begin()
            except Unavailable as error:
                untried = error
                continue
            screen.paragraph(f"{cell}: {describe(seen)}", most=3)
            is_failure = not seen.passed and seen.kind != "conflict"
            if matches(case.symptom, seen) if case.symptom else is_failure:
                stack.enter_context(own.pop_all())
                return sameness
    if untried and seen is None:
        raise untried
    cause = "it doesn't show its symptom" if case.symptom else "it doesn't fail"
    raise BadInput(f"{cause}, so there is nothing to keep", "Name versions with --with.", case.path)


def _add_control(sameness: ReductionOracle, known: list[Entry], screen: Screen) -> None:
    """With no frame of a library to go by, a cut could make the script fail of its own fault."""
    cell = sameness.cell
    passing = [
        e.pins
        for e in known
        if e.backend == cell.backend and e.verdict in ("fixed", "unaffected", "passes")
    ]
    controls = [each for each in cells_of(cell.case, cell.backend) if each.spec.pins in passing]
    if controls and not cell.spec.is_local:
        sameness.control = controls[-1]
        screen.paragraph(f"It also has to keep passing on {controls[-1].spec}.")
    else:
        screen.paragraph(
            "The failure has no place in a library, so read the result: a cut may have caused it."
            " If the record has a cell that passes, every cut is checked there too."
        )


def _shrink(sameness: ReductionOracle, screen: Screen) -> tuple[str, bool]:
    case = sameness.cell.case
    head, body = _parts(case, source_text(case))
    found = [body]

    def is_interesting(text: str) -> bool:
        if holds := sameness.holds(_encoded(head + text)):
            if (lines := text.count("\n")) < found[-1].count("\n"):
                screen.line(f"{sameness.runs:4} runs: {count(lines, 'line')}")
            found.append(text)
        return holds

    try:
        with warnings.catch_warnings(action="ignore"):
            DeltaDebugger(body, is_interesting).run()
        while found[1:] and not sameness.holds(_encoded(head + found[-1]), in_new_process=True):
            found.pop()
    except libcst.ParserSyntaxError as error:
        line = head.count("\n") + error.raw_line
        raise BadInput(
            "libcst can't read this", "Write it more plainly.", case.path, line
        ) from None
    except KeyboardInterrupt:
        return head + found[-1], False
    return head + found[-1], True


def _parts(case: Case, text: str) -> tuple[str, str]:
    """The header and the docstring of a case, which stay, and the rest."""
    header, tree = read_header(case.path, text), parse(case.path, text)
    lines, end = text.split("\n"), 0
    if header:
        end = header.first_line + len(header.lines)
        has_docstring = ast.get_docstring(tree) is not None
        end = max(end, tree.body[0].end_lineno or 0) if has_docstring else end
        end += end < len(lines) - 1 and not lines[end].strip()
    return "".join(f"{line}\n" for line in lines[:end]), "\n".join(lines[end:])


def _encoded(text: str) -> bytes:
    """In the encoding that the text itself declares, if a cut has left the declaration."""
    return text.encode(tokenize.detect_encoding(io.BytesIO(text.encode()).readline)[0])
