"""`bugmatrix report`: the records as a static site, Markdown or JSON. It builds no environment."""

import sys
from pathlib import Path
from typing import Literal

from bugmatrix import project
from bugmatrix.case.find import find_cases
from bugmatrix.cli.flags import Cases, Json
from bugmatrix.errors import BadInput, shown
from bugmatrix.history.corpus import Corpus
from bugmatrix.history.reruns import Reruns
from bugmatrix.render.json.report import of_corpus
from bugmatrix.render.markdown.report import markdown_report
from bugmatrix.render.site.folder import publish
from bugmatrix.render.site.pages import site_of
from bugmatrix.render.terminal.screen import Screen, json_text
from bugmatrix.render.text import count

_LONGEST_COMMENT = 65_536


def report(
    *cases: Cases,
    out: Path | None = None,
    format: Literal["html", "markdown", "json"] | None = None,
    json: Json = False,
) -> None:
    """Turn the records into a static site, Markdown or JSON.

    Parameters
    ----------
    out
        The folder to write into. By default the site goes into `site`, and the other formats to
        standard output.
    format
        By default, html.
    """
    if json and format not in (None, "json"):
        raise BadInput(f"--json and --format {format} exclude each other", "Give one of them.")
    format = format or ("json" if json else "html")
    out = out.expanduser() if out else Path("site") if format == "html" else None
    if out and project.is_installed(out.resolve()):
        raise BadInput("lies in bugmatrix's installation", "Give another folder with --out.", out)
    found = find_cases(cases)
    corpus, reruns = Corpus(found), Reruns(found)
    if format == "html":
        files = site_of(corpus, reruns)
    elif format == "json":
        files = {"report.json": json_text(of_corpus(corpus, reruns))}
    else:
        files = {"report.md": markdown_report(corpus, reruns)}
    first = next(iter(files))
    if json or not out:
        sys.stdout.buffer.write(files[first].encode())
    if format == "markdown" and len(files[first]) > _LONGEST_COMMENT:
        Screen(sys.stderr).paragraph("It fits a step's summary. For a comment, name fewer cases.")
    if out:
        publish(out, files, replacing=format == "html")
        screen = Screen(sys.stderr if json else sys.stdout)
        screen.line(f"Wrote {shown(out / first)}, with {count(len(found), 'case')}.")
