"""A comparison of two releases: in a terminal, as Markdown and as JSON."""

from collections.abc import Iterator

from bugmatrix.report import lives
from bugmatrix.report.documents import Document, of_error
from bugmatrix.report.markdown import code, prose, table
from bugmatrix.report.screen import Screen
from bugmatrix.report.text import count
from bugmatrix.report.wording import error_diff
from bugmatrix.survey.comparison import Difference, Effect
from bugmatrix.survey.lines import State

Found = dict[Effect, list[Difference]]


def sentence(package: str, first: str, last: str, found: Found) -> str:
    fixes, brings, changes = (_cases(found[each]) for each in ("fixes", "brings", "changes"))
    undecided = _cases(found["undecided"])
    return (
        f"Going from {package} {first} to {last} fixes {count(fixes, 'case')}, brings {brings}"
        f" and changes {changes}." + f" For {undecided}, the records can't tell." * bool(undecided)
    )


def _cases(differences: list[Difference]) -> int:
    return len({each.life.case.file for each in differences})


def draw_comparison(screen: Screen, found: Found) -> None:
    for effect, differences in found.items():
        if differences:
            screen.line()
            screen.line(f"{lives.HEADINGS[effect]}:", "bold")
        for each in differences:
            case, setting = each.life.case, lives.setting(each.line)
            is_brief = effect in ("keeps", "undecided")
            screen.paragraph(case.slug if is_brief else f"{case.slug}: {case.title}", 2, hanging=4)
            for line in screen.wrap(lives.move(each) + (setting and f" ({setting})"), 6):
                screen.verdicts(line)
            if effect == "changes" and each.old.failure and each.new.failure:
                for line in error_diff(each.old.failure, each.new.failure):
                    screen.paragraph(line, 6, most=3)


def as_markdown(found: Found) -> Iterator[str]:
    for effect, differences in found.items():
        rows = [
            [
                f"{code(each.life.case.slug)} {prose(each.life.case.title)}",
                *map(str, (each.old, each.new)),
                prose(lives.setting(each.line)),
            ]
            for each in differences
        ]
        if rows:
            yield f"### {lives.HEADINGS[effect]}"
            yield table([["Case", "Before", "After", "Where"], *rows])


def of_difference(difference: Difference) -> Document:
    case, line = difference.life.case, difference.line
    return {
        "case": case.slug,
        "title": case.title,
        "backend": line.column.backend,
        "platform": line.column.platform or None,
        "held": line.held,
        "before": _of_state(difference.old),
        "after": _of_state(difference.new),
    }


def _of_state(state: State) -> Document:
    error = of_error(state.failure.outcome) if state.failure else None
    return {"verdict": state.verdict, "evidence": state.evidence, "error": error}
