"""The lives of some cases, on one list of releases for each package."""

from collections.abc import Iterable

from bugmatrix.case.model import Case
from bugmatrix.errors import BadInput, BadInputs
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.history.judging import rejudge
from bugmatrix.history.series import Releases
from bugmatrix.record.store import read_record


class Corpus:
    """`also` are (package, version) that have to have a place, whether or not a case names them."""

    def __init__(self, cases: Iterable[Case], also: Iterable[tuple[str, str]] = ()) -> None:
        self.releases: dict[str, Releases] = {}
        self.histories: list[CaseHistory] = []
        errors = []
        for case in cases:
            try:
                entries = rejudge(case, read_record(case).cells)
                self.histories.append(CaseHistory(case, entries, self.releases))
            except BadInput as error:
                errors.append(error)
        if errors:
            raise BadInputs(errors)
        versions: dict[str, set[str]] = {}
        for package, version in {
            *also,
            *(each for history in self.histories for each in history.versions()),
        }:
            versions.setdefault(package, set()).add(version)
        self.releases |= {package: Releases(versions[package]) for package in sorted(versions)}

    @property
    def bugs(self) -> list[CaseHistory]:
        return [history for history in self.histories if not history.case.is_grid]

    @property
    def grids(self) -> list[CaseHistory]:
        return [history for history in self.histories if history.case.is_grid]

    def by_package(self) -> dict[str | None, list[CaseHistory]]:
        """The bugs: the package that has the most first, and in each those of its own folder."""
        groups: dict[str | None, list[CaseHistory]] = {}
        for history in sorted(
            self.bugs, key=lambda each: each.case.path.parent.name != each.package
        ):
            groups.setdefault(history.package if history.strips else None, []).append(history)
        return dict(sorted(groups.items(), key=lambda group: (not group[0], -len(group[1]))))
