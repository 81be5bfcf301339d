"""The report as Markdown, for a pull request or the summary of a workflow."""

import functools
import itertools
from collections.abc import Iterator

from bugmatrix.case.load import workaround_code
from bugmatrix.report import lives
from bugmatrix.report.markdown import code, fenced, prose, table
from bugmatrix.report.text import count, plain
from bugmatrix.report.wording import message_diff
from bugmatrix.survey.life import Life
from bugmatrix.survey.lines import Line, State
from bugmatrix.survey.reruns import Reruns
from bugmatrix.survey.tables import Table, tables_of
from bugmatrix.survey.transitions import transitions_of
from bugmatrix.survey.whole import Survey
from bugmatrix.verdict.change import Change

# GitHub drops a step's summary of over 1 MiB.
_MOST_BYTES = 10**6
_KEY = "After a range stands how many of its releases were measured."
_CUT = "The rest is left out, for its size. `bugmatrix report --format markdown CASE` gives a case."


def digest_of(survey: Survey, reruns: Reruns) -> str:
    kept, size = [], 0
    for block in map(plain, _blocks(survey, reruns)):
        if (size := size + len(block.encode()) + 2) > _MOST_BYTES:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(survey: Survey, reruns: Reruns) -> Iterator[str]:
    still = sum(life.status.kind == "open" for life in survey.bugs)
    yield "# bugmatrix"
    yield f"{count(len(survey.bugs), 'case')}, of which {still} still open. {_KEY}"
    for package, group in survey.by_package().items():
        yield f"## {prose(package or 'Other cases')}"
        yield table([["Case", "Status", "Releases"], *map(_row, group)])
    for life in survey.grids:
        yield f"## {prose(life.case.title or life.case.slug)}"
        yield from (_grid(life, each) for each in tables_of(life))
    yield from ["## Details"] * bool(survey.bugs)
    for life in survey.bugs:
        heading = f"<details><summary>\n\n{code(life.case.slug)}\n\n</summary>"
        yield "\n\n".join([heading, *_details(life, reruns), "</details>"])


def _row(life: Life) -> list[str]:
    histories = [_history(life, strip) for strip in life.strips]
    name = f"{code(life.case.slug)} {prose(life.case.title)}"
    return [name, life.status.words, "<br>".join(filter(None, histories))]


def _history(life: Life, strip: Line) -> str:
    names, parts = life.names(strip.package), []
    tried = [(place, state) for place, state in enumerate(strip.states) if state.verdict]
    for word, run in itertools.groupby(tried, lambda each: _word(each[1])):
        places = [place for place, state in run if state.evidence != "inferred"]
        if places:
            span = lives.Stretch(places[0], places[-1] - places[0] + 1, strip.states[places[0]])
            parts.append(f"{word} {span.span(names)}" + f" ({len(places)})" * (span.length > 1))
    is_plain = list(life.columns) == [strip.column] and strip.column.backend == "cpu"
    return ("" if is_plain or not parts else f"{_label(life, strip)}: ") + "; ".join(parts)


def _label(life: Life, part: Line | Table) -> str:
    compiled = f" ({lives.ONLY_COMPILED})" if part.column.only_compiles else ""
    return prose(life.label(part.column)) + compiled


def _word(state: State) -> str:
    if state.evidence == "stale":
        return str(state)
    word = str(state._replace(evidence="measured"))
    return f"{lives.MARKS[state.verdict]} {f'**{word}**' if state.has_the_bug else word}"


def _grid(life: Life, grid: Table) -> str:
    headings = [
        prose(", ".join(f"{n} {v}" for n, v in zip(grid.across, heading, strict=True) if v))
        for heading in grid.headings
    ]
    rows = [
        [prose(f"{grid.down} {version}" if version else "not pinned"), *map(_word, states)]
        for version, states in grid.rows.items()
    ]
    return table([[f"On {_label(life, grid)}", *headings], *rows])


def _details(life: Life, reruns: Reruns) -> Iterator[str]:
    case = life.case
    if cause := lives.paragraphs(case):
        yield f"**Cause.** {prose(' '.join(cause))}"
    if case.symptom:
        yield f"**Symptom.** {code(str(case.symptom))}"
    if case.report:
        yield f"**Report.** {f'<{case.report}>' if lives.address(case) else code(case.report)}"
    yield from (_grid(life, grid) for grid in tables_of(life) if grid.across)
    found = transitions_of(life, functools.partial(reruns.locked, case))
    for each in found:
        if each.change is not Change.REWORDED:
            setting, (packages, grounds) = lives.setting(each.line), lives.blame(each)
            span = f"{each.line.package} {each.first} and {each.last}{setting and f' ({setting})'}."
            verb = "Suspected" if each.grounds == "pinned" else "To blame"
            said = prose(f"between {span} {verb}: {packages.replace('→', 'to')}. {grounds}")
            yield f"**{each.change.capitalize()}** {said}"
            yield fenced("diff", message_diff(each.old.outcome, each.new.outcome))
    if reworded := [each.last for each in found if each.change is Change.REWORDED]:
        yield f"**Reworded** by {prose(', '.join(dict.fromkeys(reworded)))}."
    if workaround := workaround_code(case):
        yield fenced("python", [workaround])
