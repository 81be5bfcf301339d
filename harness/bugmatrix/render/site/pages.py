"""Which pages the site has, and what each template is given."""

import functools
import re
from collections import Counter
from pathlib import Path

import jinja2

from bugmatrix.case.load import workaround_code
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.grids import tables_of
from bugmatrix.history.judging import stand_ins
from bugmatrix.history.reruns import Reruns, public_path
from bugmatrix.history.transitions import Transition, transitions_of
from bugmatrix.render import labels
from bugmatrix.render.site import data, markup
from bugmatrix.render.site.cores import on_all_cores
from bugmatrix.render.text import count, named, plain
from bugmatrix.render.wording import word_diff
from bugmatrix.storage import digest

_HERE = Path(__file__).parent
_TICKS = 7  # on the axis of a strip


def site_of(corpus: Corpus, reruns: Reruns) -> dict[str, str]:
    """Each file by its name, the first page first."""
    pages, groups = _page_names(corpus), corpus.by_package()
    found = {
        history.case.file: transitions_of(history, functools.partial(reruns.locked, history.case))
        for history in corpus.histories
    }
    render = functools.partial(_render, _templates(), pages=pages, corpus=corpus)
    overview = data.of_overview(
        corpus, [history for each in groups.values() for history in each], found
    )
    files = {
        "index.html": render("overview.html", groups=groups, data=overview),
        "compare.html": render("compare.html", data=data.of_comparisons(corpus, pages)),
        "grids.html": render("grids.html"),
    }
    for history in corpus.histories:  # Here, since what a fork finds out is lost with it.
        for entry in history.entries:
            reruns.locked(history.case, entry)

    def page(history: CaseHistory) -> str:
        return render("case.html", root="../", **_about(history, found[history.case.file], reruns))

    files |= zip(pages.values(), on_all_cores(page, corpus.histories), strict=True)
    # As a script, since a page that is opened from a file may fetch nothing.
    versions = markup.as_json(dict(sorted(reruns.environments.items())))
    files["assets/environments.js"] = f"const ENVIRONMENTS = {versions};\n"
    assets = sorted((_HERE / "assets").iterdir())
    return files | {f"assets/{path.name}": path.read_text(encoding="utf-8") for path in assets}


def _page_names(corpus: Corpus) -> dict[str, str]:
    cases = [history.case for history in corpus.histories]
    stems = {case.file: re.sub(r"[^\w-]", "_", case.slug, flags=re.A)[:100] for case in cases}
    taken, seen = Counter(stem.lower() for stem in stems.values()), Counter[str]()
    names = {}
    for case in cases:
        stem, path = stems[case.file], plain(public_path(case))
        seen[path] += 1  # Two projects may have the same path.
        suffix = f"-{digest([path, seen[path]])[:6]}" if taken[stem.lower()] > 1 else ""
        names[case.file] = f"cases/{stem}{suffix}.html"
    return names


def _about(
    history: CaseHistory, transitions: list[Transition], reruns: Reruns
) -> dict[str, object]:
    case = history.case
    failing = [e for e in history.entries if e.verdict == "reproduces" and e.is_fresh(case)]
    return {
        "history": history,
        "case": case,
        "path": public_path(case),
        "transitions": transitions,
        "reruns": reruns,
        "stand_ins": stand_ins(case, history.entries),
        "code": markup.body_of(case),
        "workaround": workaround_code(case),
        "failing": len(failing),
        "works": sum(bool(entry.workaround and entry.workaround.passed) for entry in failing),
        "data": data.of_cells(history, reruns),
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
        "labels": labels,
        "named": named,
        "tables_of": tables_of,
        "ticks": _ticks,
        "word_diff": word_diff,
        "root": "",
    }
    return templates


def _render(templates: jinja2.Environment, name: str, **context: object) -> str:
    return templates.get_template(name).render(context)
