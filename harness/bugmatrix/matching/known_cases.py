"""The cases that `lookup` knows: the bundled ones, and those of the user's project."""

from collections.abc import Iterator
from pathlib import Path

from bugmatrix import project
from bugmatrix.case.find import paths_in
from bugmatrix.case.load import load_case
from bugmatrix.case.model import Case
from bugmatrix.errors import BadInput
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.progress import notify


def known_histories() -> list[CaseHistory]:
    """Return the history of each known bug. A project's copy of a bundled case replaces it."""
    own = list(_read(project.current()))
    copies = {mark for history in own for mark in _marks(history.case)}
    bundled = () if project.current() == project.BUNDLED else _read(project.BUNDLED)
    others = [history for history in bundled if copies.isdisjoint(_marks(history.case))]
    return list({history.case.file: history for history in others + own}.values())


def _marks(case: Case) -> set[tuple[str, str]]:
    """Return what a copy of a case has in common with it: the name, and the code or the report."""
    return {(case.slug, mark) for mark in (case.hash, case.report) if mark}


def _read(root: Path) -> Iterator[CaseHistory]:
    """Yield the bugs of a project. One that is damaged must not hide the others."""
    for path in paths_in(root / "cases"):
        try:
            if not (case := load_case(path)).is_grid:
                yield CaseHistory.read(case)
        except BadInput as error:
            notify(f"Left out: {str(error).splitlines()[0]}")
