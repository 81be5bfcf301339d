"""A package in its git repository: where its code lies, and which commits its releases are."""

import datetime
import re
from collections.abc import Sequence

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from bugmatrix.bisection.metadata import installed
from bugmatrix.bisection.search import Axis
from bugmatrix.cells import Cell
from bugmatrix.environment.releases import releases
from bugmatrix.environment.tools.git import Commit, Repository, Snapshot
from bugmatrix.errors import Unavailable

# An untagged release was made from some commit of about its date.
_SLACK = datetime.timedelta(days=14)


class Source:
    def __init__(self, repository: Repository, package: str) -> None:
        self.repository, self.package = repository, package

    def start_of(self, version: Version) -> Commit | None:
        """A commit that is not after the release. None, for the start of the history."""
        return self._commit_of(version, -_SLACK)

    def end_of(self, version: Version) -> Commit:
        """A commit that is not before the release."""
        return self._commit_of(version, _SLACK) or self.repository.commit("HEAD")

    def tagged(self, version: Version) -> Commit | None:
        """Return the commit that has the release's tag, if the clone has one."""
        prefix = rf"(?i)(?:{re.escape(self.package)}|release)[-_/]?"
        for tag in self.repository.tags():
            try:
                if Version(re.sub(prefix, "", tag, count=1)) == version:
                    return self.repository.commit(f"refs/tags/{tag}")
            except InvalidVersion:
                continue
        return None

    def _commit_of(self, version: Version, slack: datetime.timedelta) -> Commit | None:
        if commit := self.tagged(version):
            return commit
        release = releases(self.package).get(version)
        if release and release.date:
            return self.repository.last_before(release.date + slack)
        return None

    def modules(self, commit: Commit, cell: Cell) -> tuple[str, ...]:
        """Where a commit has what the cell's release installs: at its top, or in a `src`."""
        files, found = self.repository.files(commit), []
        for mark in self._marks(cell):
            if places := [file for file in files if f"/{file}".endswith(f"/{mark}")]:
                nearest = min(places, key=lambda file: file.count("/"))
                found.append(nearest.removesuffix("/__init__.py"))
        if not found:
            raise Unavailable(f"commit {commit.id[:10]} doesn't hold the code of {self.package}")
        return tuple(found)

    def _marks(self, cell: Cell) -> list[str]:
        """The file by which each top-level module is known. A namespace package has none."""
        with installed(cell) as distributions:
            files = (
                distributions[self.package].files if self.package in distributions else ()
            ) or ()
        if not files or any(file.suffix in (".so", ".dylib") for file in files):
            raise Unavailable(f"{self.package} has compiled code, and commits are run as they are")
        python = [file for file in files if file.suffix == ".py"]
        return sorted(str(file) for file in python if file.parts[1:] in ((), ("__init__.py",)))

    def axis(
        self, line: Sequence[Commit], modules: tuple[str, ...], cell: Cell, reach: int
    ) -> Axis:
        """All in the cell's environment, so that nothing but the commit differs between runs."""
        path = str(self.repository.path)
        cells = [replace(cell, snapshot=Snapshot(path, commit.id, modules)) for commit in line]
        labels = [commit.id[:10] for commit in line]
        return Axis(self.package, "commit", labels, cells, reach)
