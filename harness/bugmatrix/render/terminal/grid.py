"""The cells of one case, as a compact grid."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from bugmatrix.case.model import COMPILE_ONLY, Case, Pins
from bugmatrix.record.model import Entry, parsed
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import named
from bugmatrix.render.wording import describe
from bugmatrix.verdict.outcome import Verdict

_DETAIL_LINES, _LONGEST_LIST = 3, 16
_FOOTNOTES = "*+^~"


@dataclass(frozen=True)
class GridCell:
    """What is shown of one cell."""

    pins: Pins
    column: str  # the backend, and whatever else sets cells with the same pins apart
    word: str
    details: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_news: bool = False  # It departs from a record.


def grid_cell_of_entry(case: Case, entry: Entry, column: str) -> GridCell:
    errors = tuple(f"+ {describe(outcome)}" for outcome in entry.outcomes)
    if entry.verdict is Verdict.INCOMPATIBLE:
        errors = tuple(map(describe, entry.outcomes))
    elif entry.verdict not in (Verdict.CHANGED, Verdict.FAILS) and len(errors) == 1:
        errors = ()
    word = entry.verdict if entry.is_fresh(case) else f"stale ({entry.verdict})"
    return GridCell(entry.pins, column, word, errors, entry.notes)


def draw_case(screen: Screen, case: Case, squares: Sequence[GridCell]) -> None:
    screen.line()
    screen.line(case.slug, "bold")
    if case.symptom:
        screen.paragraph(f"- {case.symptom}", 2, most=2)
    failures = _failures(squares) if case.is_grid else {}
    if case.is_grid:  # It has to fit on a screen, so its errors come after it.
        squares = [s if s.is_news else dataclasses.replace(s, details=()) for s in squares]
    notes = list(dict.fromkeys(note for square in squares for note in square.notes))
    marks = {note: _FOOTNOTES[index % len(_FOOTNOTES)] for index, note in enumerate(notes)}
    columns = list(dict.fromkeys(square.column for square in squares))
    for column in columns:
        if columns != ["cpu"]:
            is_compiled = column.partition(",")[0] in COMPILE_ONLY
            screen.line(f"  on {column}{' (compiled, and not run)' if is_compiled else ''}:")
        rest = [square for square in squares if square.column == column]
        for table in [_whole(case), *case.matrix] if case.is_grid else case.matrix:
            axes = {name: set(versions) for name, versions in table.items()}
            inside = [square for square in rest if _is_in(axes, square.pins)]
            if _draw_pairs(screen, table, inside, marks):
                rest = [square for square in rest if not _is_in(axes, square.pins)]
        _draw_list(screen, case, rest, marks)
    for error, places in failures.items():
        screen.paragraph(f"{'; '.join(places)}:", 2, most=2)
        screen.paragraph(error, 6, most=2)
    for note, mark in marks.items():
        screen.paragraph(f"{mark} {note}", 2)


def _failures(squares: Sequence[GridCell]) -> dict[str, list[str]]:
    failures: dict[str, list[str]] = {}
    for square in squares:
        if square.word != Verdict.INCOMPATIBLE and square.details and not square.is_news:
            for error in square.details:
                failures.setdefault(error, []).append(named(square.pins))
    return failures


def _whole(case: Case) -> dict[str, tuple[str, ...]]:
    """The tables of a matrix as one, which may have gaps."""
    names = dict.fromkeys(name for table in case.matrix for name in table)
    return {name: sum((table.get(name, ()) for table in case.matrix), ()) for name in names}


def _is_in(table: dict[str, set[str]], pins: Pins) -> bool:
    return table.keys() == pins.keys() and all(pins[name] in table[name] for name in table)


def _word(square: GridCell, marks: dict[str, str]) -> str:
    return square.word + "".join(marks[note] for note in square.notes)


def _draw_pairs(
    screen: Screen,
    table: dict[str, tuple[str, ...]],
    squares: list[GridCell],
    marks: dict[str, str],
) -> bool:
    """One package down and one across, if the cells vary in just two and that fits the screen."""
    values = {name: sorted({s.pins[name] for s in squares}, key=parsed) for name in table}
    varying = sorted(
        (name for name in table if len(values[name]) > 1), key=lambda n: -len(values[n])
    )
    if len(varying) != 2:
        return False
    down, across = varying
    at = {(square.pins[down], square.pins[across]): square for square in squares}
    rows = [[f"{down} \\ {across}", *values[across]]]
    details: list[list[str]] = [[]]
    for row in values[down]:
        line = [at.get((row, column)) for column in values[across]]
        rows.append([row, *(_word(square, marks) if square else "." for square in line)])
        shared: dict[tuple[str, ...], list[str]] = {}
        for square in filter(None, line):
            if square.details:
                shared.setdefault(square.details, []).append(square.pins[across])
        details.append(
            [
                text
                for said, where in shared.items()
                for text in (f"{across} {', '.join(where)}:", *said)
            ]
        )
    lines = _aligned(rows)
    if max(map(len, lines)) + 2 > screen.width:
        return False
    if constant := [f"{name} {values[name][0]}" for name in table if name not in varying]:
        screen.paragraph(f"with {', '.join(constant)}:", 2)
    _draw(screen, lines, details)
    return True


def _draw_list(screen: Screen, case: Case, squares: list[GridCell], marks: dict[str, str]) -> None:
    if not squares:
        return
    order = [name for table in case.matrix for name in table] + [n for s in squares for n in s.pins]
    names = [name for name in dict.fromkeys(order) if any(name in s.pins for s in squares)]
    alone = [square for square in squares if list(square.pins) == names[:1]]
    if len(squares) > len(alone) > _LONGEST_LIST:  # A long history stands apart from the pairs.
        _draw_list(screen, case, [s for s in squares if list(s.pins) != names[:1]], marks)
        squares, names = alone, names[:1]
    squares = sorted(squares, key=lambda s: [parsed(s.pins.get(name, "0")) for name in names])
    if len(names) <= 1:
        runs = _runs(squares)
        rows = [[_span(run), _word(run[0], marks)] for run in runs]
        _draw(screen, _aligned(rows), [run[0].details for run in runs])
        return
    rows = [[*(s.pins.get(name, ".") for name in names), _word(s, marks)] for s in squares]
    _draw(screen, _aligned([[*names, ""], *rows]), [(), *(square.details for square in squares)])


def _runs(squares: list[GridCell]) -> list[list[GridCell]]:
    """In a long history, the releases in a row that look alike. The first gives the errors."""
    if len(squares) <= _LONGEST_LIST:
        return [[square] for square in squares]

    def look(square: GridCell) -> object:
        errors = [line[:40] for line in square.details]
        return square.word, square.notes, errors, square.is_news and square

    return [list(run) for _, run in itertools.groupby(squares, look)]


def _span(run: list[GridCell]) -> str:
    first = " ".join(*run[0].pins.items()) if run[0].pins else "newest"
    return f"{first} to {''.join(run[-1].pins.values())} ({len(run)})" if run[1:] else first


def _draw(screen: Screen, lines: list[str], details: Sequence[Sequence[str]]) -> None:
    for line, below in zip(lines, details, strict=True):
        screen.verdicts(f"  {line}")
        for text in below:
            screen.paragraph(text, 6, most=_DETAIL_LINES)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
