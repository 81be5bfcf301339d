"""Which pages the site has, and what each template is given."""

import re
from collections import Counter
from pathlib import Path

import jinja2
from packaging.version import Version

from bugmatrix.case.load import workaround_code
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.grids import grids_of
from bugmatrix.history.judging import stand_ins
from bugmatrix.history.reruns import public_path
from bugmatrix.render import labels
from bugmatrix.render.recorded_costs import plots_of_record
from bugmatrix.render.site import data, markup
from bugmatrix.render.text import count, named, plain
from bugmatrix.render.wording import word_diff
from bugmatrix.storage import digest

_HERE = Path(__file__).parent
_TICKS = 7  # on the axis of a strip


def site_of(corpus: Corpus) -> dict[str, str]:
    """Return the text of each file by its name, the overview first."""
    pages, groups, templates = _page_names(corpus), corpus.by_package(), _templates(corpus)
    transitions = {history: corpus.transitions(history) for history in corpus.histories}

    def render(name: str, **context: object) -> str:
        return templates.get_template(name).render(context, pages=pages)

    rows = {history: transitions[history] for group in groups.values() for history in group}
    files = {
        "index.html": render("overview.html", groups=groups, data=data.of_overview(corpus, rows)),
        "compare.html": render("compare.html", data=data.of_comparisons(corpus, pages)),
        "grids.html": render("grids.html"),
    }
    for history in corpus.histories:
        case = history.case
        files[pages[case.file]] = render(
            "case.html",
            root="../",
            history=history,
            case=case,
            path=public_path(case),
            transitions=transitions[history],
            stand_ins=stand_ins(case, history.entries),
            code=markup.body_of(case),
            workaround=workaround_code(case),
            plots=[markup.picture(each) for each in plots_of_record(history)],
            data=data.of_cells(history, corpus.reruns),
        )
    # It is a script, since a page that is opened from a file may fetch nothing.
    versions = markup.as_json(dict(sorted(corpus.reruns.environments.items())))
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


def _ticks(releases: list[Version]) -> list[tuple[int, Version]]:
    last = len(releases) - 1
    places = {round(last * step / (_TICKS - 1)) for step in range(_TICKS)}
    return [(place, releases[place]) for place in sorted(places)]


def _without_controls(value: object) -> object:
    return plain(value) if type(value) is str else value


def _templates(corpus: Corpus) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "prose": markup.prose,
        "highlighted": markup.highlighted,
        "as_json": markup.as_json,
        "anchor": data.anchor,
        "counted": count,
        "spoken": lambda status: f"{named(status.entries[0].pins)}: {status}",
    }
    templates.globals |= {
        "corpus": corpus,
        "labels": labels,
        "named": named,
        "grids_of": grids_of,
        "ticks": _ticks,
        "word_diff": word_diff,
        "root": "",
    }
    return templates
