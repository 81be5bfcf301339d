"""The report as Markdown, for a pull request or the summary of a workflow."""

import functools
import itertools
from collections.abc import Iterator

from bugmatrix.case.load import workaround_code
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.change import Change
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.grids import Table, tables_of
from bugmatrix.history.reruns import Reruns
from bugmatrix.history.series import ReleaseStatus, Series
from bugmatrix.history.transitions import transitions_of
from bugmatrix.render import labels
from bugmatrix.render.markdown.syntax import code, fenced, prose, table
from bugmatrix.render.text import count, plain
from bugmatrix.render.wording import message_diff

# GitHub drops a step's summary of over 1 MiB.
_MOST_BYTES = 10**6
_KEY = "After a range stands how many of its releases were measured."
_CUT = "The rest is left out, for its size. `bugmatrix report --format markdown CASE` gives a case."


def markdown_report(corpus: Corpus, reruns: Reruns) -> str:
    kept, size = [], 0
    for block in map(plain, _blocks(corpus, reruns)):
        if (size := size + len(block.encode()) + 2) > _MOST_BYTES:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(corpus: Corpus, reruns: Reruns) -> Iterator[str]:
    still = sum(history.status.kind == "open" for history in corpus.bugs)
    yield "# bugmatrix"
    yield f"{count(len(corpus.bugs), 'case')}, of which {still} still open. {_KEY}"
    for package, group in corpus.by_package().items():
        yield f"## {prose(package or 'Other cases')}"
        yield table([["Case", "Status", "Releases"], *map(_row, group)])
    for history in corpus.grids:
        yield f"## {prose(history.case.title or history.case.slug)}"
        yield from (_grid(history, each) for each in tables_of(history))
    yield from ["## Details"] * bool(corpus.bugs)
    for history in corpus.bugs:
        heading = f"<details><summary>\n\n{code(history.case.slug)}\n\n</summary>"
        yield "\n\n".join([heading, *_details(history, reruns), "</details>"])


def _row(history: CaseHistory) -> list[str]:
    histories = [_history(history, strip) for strip in history.strips]
    name = f"{code(history.case.slug)} {prose(history.case.title)}"
    return [name, history.status.words, "<br>".join(filter(None, histories))]


def _history(history: CaseHistory, strip: Series) -> str:
    names, parts = history.names(strip.package), []
    tried = [(place, state) for place, state in enumerate(strip.states) if state.verdict]
    for word, run in itertools.groupby(tried, lambda each: _word(each[1])):
        places = [place for place, state in run if state.evidence != "inferred"]
        if places:
            span = labels.ReleaseRange(
                places[0], places[-1] - places[0] + 1, strip.states[places[0]]
            )
            parts.append(f"{word} {span.span(names)}" + f" ({len(places)})" * (span.length > 1))
    is_plain = list(history.columns) == [strip.column] and strip.column.backend == "cpu"
    return ("" if is_plain or not parts else f"{_label(history, strip)}: ") + "; ".join(parts)


def _label(history: CaseHistory, part: Series | Table) -> str:
    compiled = f" ({labels.ONLY_COMPILED})" if part.column.only_compiles else ""
    return prose(history.label(part.column)) + compiled


def _word(state: ReleaseStatus) -> str:
    if state.evidence == "stale":
        return str(state)
    word = str(state._replace(evidence="measured"))
    return f"{labels.MARKS[state.verdict]} {f'**{word}**' if state.has_the_bug else word}"


def _grid(history: CaseHistory, grid: Table) -> str:
    headings = [
        prose(", ".join(f"{n} {v}" for n, v in zip(grid.across, heading, strict=True) if v))
        for heading in grid.headings
    ]
    rows = [
        [prose(f"{grid.down} {version}" if version else "not pinned"), *map(_word, states)]
        for version, states in grid.rows.items()
    ]
    return table([[f"On {_label(history, grid)}", *headings], *rows])


def _details(history: CaseHistory, reruns: Reruns) -> Iterator[str]:
    case = history.case
    if cause := labels.paragraphs(case):
        yield f"**Cause.** {prose(' '.join(cause))}"
    if case.symptom:
        yield f"**Symptom.** {code(str(case.symptom))}"
    if case.report:
        yield f"**Report.** {f'<{case.report}>' if labels.address(case) else code(case.report)}"
    yield from (_grid(history, grid) for grid in tables_of(history) if grid.across)
    found = transitions_of(history, functools.partial(reruns.locked, case))
    for each in found:
        if each.change is not Change.REWORDED:
            setting, (packages, grounds) = labels.setting(each.line), labels.blame(each)
            span = f"{each.line.package} {each.first} and {each.last}{setting and f' ({setting})'}."
            verb = "Suspected" if each.grounds == "pinned" else "To blame"
            said = prose(f"between {span} {verb}: {packages.replace('→', 'to')}. {grounds}")
            yield f"**{each.change.capitalize()}** {said}"
            yield fenced("diff", message_diff(each.old.outcome, each.new.outcome))
    if reworded := [each.last for each in found if each.change is Change.REWORDED]:
        yield f"**Reworded** by {prose(', '.join(dict.fromkeys(reworded)))}."
    if workaround := workaround_code(case):
        yield fenced("python", [workaround])
