"""`bugmatrix check`: what a reviewer would ask of some cases."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from bugmatrix import project
from bugmatrix.authoring.review import Finding, Review
from bugmatrix.case.find import case_paths, paths_in
from bugmatrix.case.load import load_case
from bugmatrix.cli.flags import Cases, Json
from bugmatrix.errors import BadInput, Exit, shown
from bugmatrix.record.store import read_record
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count


def check(*cases: Cases, json: Json = False) -> int:
    """Check cases as a reviewer would, with nothing installed. A record stands for its case."""
    names = [name.replace(".results.json", ".py") for name in cases]
    paths = list(case_paths(names))
    findings, status = review(paths)
    if json:
        listed = [vars(each) | {"file": shown(each.file)} for each in findings]
        print_document({"findings": listed, "checked": len(paths)})
        return status
    screen = Screen(sys.stdout)
    draw_findings(screen, findings)
    screen.line(f"{count(len(paths), 'case')} checked: {count(len(findings), 'finding')}.")
    return status


def review(paths: Sequence[Path]) -> tuple[list[Finding], Exit]:
    """A file that can't be read is bad input, and doesn't keep the others from being checked."""
    reviews: dict[Path, Review] = {}
    folders = {project.owning(path) / "cases" for path in paths}
    for path in {path for folder in folders for path in paths_in(folder)} - set(paths):
        with contextlib.suppress(BadInput):  # It is only there to be compared with.
            reviews[path] = _review_of(path)
    broken: list[Finding] = []
    findings: list[Finding] = []
    for path in paths:
        try:
            reviews[path] = _review_of(path)
        except BadInput as error:
            broken.append(_of_error(error, path))
    others = [reviews[path] for path in sorted(reviews)]
    for path in filter(reviews.__contains__, paths):
        try:
            findings += reviews[path].findings(others)
        except BadInput as error:  # one of its locks
            broken.append(_of_error(error, path))
    return broken + findings, Exit.BAD_INPUT if broken else Exit.DIFFERS if findings else Exit.OK


def _review_of(path: Path) -> Review:
    case = load_case(path)
    return Review(case, read_record(case))


def _of_error(error: BadInput, path: Path) -> Finding:
    return Finding(Path(error.path or path), error.line or 1, error.cause, error.hint)


def draw_findings(screen: Screen, findings: Sequence[Finding]) -> None:
    for each in findings:
        screen.line(f"{shown(each.file)}:{each.line}: {each.cause}")
        screen.paragraph(each.hint, 2, hanging=0)
