"""A comparison of two releases, in a terminal."""

from bugmatrix.render import labels
from bugmatrix.render.name_changes import Sections
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.wording import error_diff


def draw_comparison(screen: Screen, effects: labels.Effects) -> None:
    for effect, differences in effects.items():
        if differences:
            screen.line()
            screen.line(f"{labels.HEADINGS[effect]}:", "bold")
        for history, series, before, after in differences:
            case, setting = history.case, labels.setting(series)
            is_brief = effect in ("keeps", "undecided")
            screen.paragraph(
                case.slug if is_brief else f"{case.slug}: {labels.title(case)}", 2, hanging=4
            )
            for line in screen.wrap(f"{before} → {after}{f' ({setting})' if setting else ''}", 6):
                screen.verdicts(line)
            if effect == "changes" and before.failure and after.failure:
                for line in error_diff(before.failure, after.failure):
                    screen.paragraph(line, 6, most=3)


def draw_names(screen: Screen, sections: Sections) -> None:
    for heading, names in sections.items():
        screen.line()
        screen.line(f"{heading}:", "bold")
        for name, other in names:
            screen.line(f"  {name} → {other}" if other else f"  {name}")
