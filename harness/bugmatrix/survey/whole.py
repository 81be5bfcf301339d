"""The lives of some cases, on one list of releases for each package."""

from collections.abc import Iterable

from bugmatrix.case.model import Case
from bugmatrix.errors import BadInput
from bugmatrix.record.file import read_record
from bugmatrix.record.merge import rejudge
from bugmatrix.survey.life import Life
from bugmatrix.survey.lines import Releases


class Survey:
    """`also` are (package, version) that have to have a place, whether or not a case names them."""

    def __init__(self, cases: Iterable[Case], also: Iterable[tuple[str, str]] = ()) -> None:
        self.releases: dict[str, Releases] = {}
        self.lives: list[Life] = []
        errors = []
        for case in cases:
            try:
                entries = rejudge(case, read_record(case).cells)
                self.lives.append(Life(case, entries, self.releases))
            except BadInput as error:
                errors.append(error)
        if errors:
            raise ExceptionGroup("bad records", errors)
        versions: dict[str, set[str]] = {}
        for package, version in {*also, *(each for life in self.lives for each in life.versions())}:
            versions.setdefault(package, set()).add(version)
        self.releases |= {package: Releases(versions[package]) for package in sorted(versions)}

    @property
    def bugs(self) -> list[Life]:
        return [life for life in self.lives if not life.case.is_grid]

    @property
    def grids(self) -> list[Life]:
        return [life for life in self.lives if life.case.is_grid]

    def by_package(self) -> dict[str | None, list[Life]]:
        """The bugs: the package that has the most first, and in each those of its own folder."""
        groups: dict[str | None, list[Life]] = {}
        for life in sorted(self.bugs, key=lambda each: each.case.path.parent.name != each.package):
            groups.setdefault(life.package if life.strips else None, []).append(life)
        return dict(sorted(groups.items(), key=lambda group: (not group[0], -len(group[1]))))
