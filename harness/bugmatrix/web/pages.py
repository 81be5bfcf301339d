"""Which pages the site has, and what each template is given."""

import functools
import re
from collections import Counter
from pathlib import Path

import jinja2

from bugmatrix.case.load import workaround_code
from bugmatrix.record.merge import stand_ins
from bugmatrix.report import lives
from bugmatrix.report.text import count, named, plain
from bugmatrix.report.wording import word_diff
from bugmatrix.storage import digest
from bugmatrix.survey.life import Life
from bugmatrix.survey.reruns import Reruns, public_path
from bugmatrix.survey.tables import tables_of
from bugmatrix.survey.transitions import Transition, transitions_of
from bugmatrix.survey.whole import Survey
from bugmatrix.web import data, markup
from bugmatrix.web.cores import on_all_cores

_HERE = Path(__file__).parent
_TICKS = 7  # on the axis of a strip


def site_of(survey: Survey, reruns: Reruns) -> dict[str, str]:
    """Each file by its name, the first page first."""
    pages, groups = _page_names(survey), survey.by_package()
    found = {
        life.case.file: transitions_of(life, functools.partial(reruns.locked, life.case))
        for life in survey.lives
    }
    render = functools.partial(_render, _templates(), pages=pages, survey=survey)
    overview = data.of_overview(survey, [life for each in groups.values() for life in each], found)
    files = {
        "index.html": render("overview.html", groups=groups, data=overview),
        "compare.html": render("compare.html", data=data.of_comparisons(survey, pages)),
        "grids.html": render("grids.html"),
    }
    for life in survey.lives:  # Here, since what a fork finds out is lost with it.
        for entry in life.entries:
            reruns.locked(life.case, entry)

    def page(life: Life) -> str:
        return render("case.html", root="../", **_about(life, found[life.case.file], reruns))

    files |= zip(pages.values(), on_all_cores(page, survey.lives), strict=True)
    # As a script, since a page that is opened from a file may fetch nothing.
    versions = markup.as_json(dict(sorted(reruns.environments.items())))
    files["assets/environments.js"] = f"const ENVIRONMENTS = {versions};\n"
    assets = sorted((_HERE / "assets").iterdir())
    return files | {f"assets/{path.name}": path.read_text(encoding="utf-8") for path in assets}


def _page_names(survey: Survey) -> dict[str, str]:
    cases = [life.case for life in survey.lives]
    stems = {case.file: re.sub(r"[^\w-]", "_", case.slug, flags=re.A)[:100] for case in cases}
    taken, seen = Counter(stem.lower() for stem in stems.values()), Counter[str]()
    names = {}
    for case in cases:
        stem, path = stems[case.file], plain(public_path(case))
        seen[path] += 1  # Two projects may have the same path.
        suffix = f"-{digest([path, seen[path]])[:6]}" if taken[stem.lower()] > 1 else ""
        names[case.file] = f"cases/{stem}{suffix}.html"
    return names


def _about(life: Life, transitions: list[Transition], reruns: Reruns) -> dict[str, object]:
    case = life.case
    failing = [e for e in life.entries if e.verdict == "reproduces" and e.is_fresh(case)]
    return {
        "life": life,
        "case": case,
        "path": public_path(case),
        "transitions": transitions,
        "reruns": reruns,
        "stand_ins": stand_ins(case, life.entries),
        "code": markup.body_of(case),
        "workaround": workaround_code(case),
        "failing": len(failing),
        "works": sum(bool(entry.workaround and entry.workaround.passed) for entry in failing),
        "data": data.of_cells(life, reruns),
    }


def _ticks(names: list[str]) -> list[tuple[int, str]]:
    last = len(names) - 1
    places = {round(last * step / (_TICKS - 1)) for step in range(_TICKS)}
    return [(place, names[place]) for place in sorted(places)]


def _disarmed(value: object) -> object:
    return plain(value) if type(value) is str else value


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_disarmed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "prose": markup.prose,
        "highlighted": markup.highlighted,
        "as_json": markup.as_json,
        "anchor": data.anchor,
        "counted": count,
        "spoken": lambda state: f"{named(state.entries[0].pins)}: {state}",
    }
    templates.globals |= {
        "lives": lives,
        "named": named,
        "tables_of": tables_of,
        "ticks": _ticks,
        "word_diff": word_diff,
        "root": "",
    }
    return templates


def _render(templates: jinja2.Environment, name: str, **context: object) -> str:
    return templates.get_template(name).render(context)
