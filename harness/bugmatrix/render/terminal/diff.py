"""A comparison of two releases: in a terminal, as Markdown and as JSON."""

from collections.abc import Iterator

from bugmatrix.history.comparison import Difference, Effect
from bugmatrix.history.series import ReleaseStatus
from bugmatrix.render import labels
from bugmatrix.render.json.common import Document, of_error
from bugmatrix.render.markdown.syntax import code, prose, table
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import count
from bugmatrix.render.wording import error_diff

Found = dict[Effect, list[Difference]]


def sentence(package: str, first: str, last: str, found: Found) -> str:
    fixes, brings, changes = (_cases(found[each]) for each in ("fixes", "brings", "changes"))
    undecided = _cases(found["undecided"])
    return (
        f"Going from {package} {first} to {last} fixes {count(fixes, 'case')}, brings {brings}"
        f" and changes {changes}." + f" For {undecided}, the records can't tell." * bool(undecided)
    )


def _cases(differences: list[Difference]) -> int:
    return len({each.history.case.file for each in differences})


def draw_comparison(screen: Screen, found: Found) -> None:
    for effect, differences in found.items():
        if differences:
            screen.line()
            screen.line(f"{labels.HEADINGS[effect]}:", "bold")
        for each in differences:
            case, setting = each.history.case, labels.setting(each.line)
            is_brief = effect in ("keeps", "undecided")
            screen.paragraph(case.slug if is_brief else f"{case.slug}: {case.title}", 2, hanging=4)
            for line in screen.wrap(labels.move(each) + (setting and f" ({setting})"), 6):
                screen.verdicts(line)
            if effect == "changes" and each.old.failure and each.new.failure:
                for line in error_diff(each.old.failure, each.new.failure):
                    screen.paragraph(line, 6, most=3)


def as_markdown(found: Found) -> Iterator[str]:
    for effect, differences in found.items():
        rows = [
            [
                f"{code(each.history.case.slug)} {prose(each.history.case.title)}",
                *map(str, (each.old, each.new)),
                prose(labels.setting(each.line)),
            ]
            for each in differences
        ]
        if rows:
            yield f"### {labels.HEADINGS[effect]}"
            yield table([["Case", "Before", "After", "Where"], *rows])


def of_difference(difference: Difference) -> Document:
    case, line = difference.history.case, difference.line
    return {
        "case": case.slug,
        "title": case.title,
        "backend": line.column.backend,
        "platform": line.column.platform or None,
        "held": line.held,
        "before": _of_state(difference.old),
        "after": _of_state(difference.new),
    }


def _of_state(state: ReleaseStatus) -> Document:
    error = of_error(state.failure.outcome) if state.failure else None
    return {"verdict": state.verdict, "evidence": state.evidence, "error": error}
