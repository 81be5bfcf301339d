"""From the flags of `bisect` to what it goes along."""

import dataclasses
import re
import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from packaging.requirements import Requirement
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix.bisection.axes import Range, along_commits, along_days, along_releases
from bugmatrix.bisection.search import Axis
from bugmatrix.bisection.source import Source
from bugmatrix.case.model import Case
from bugmatrix.cells import Overrides, package_of
from bugmatrix.environment.tools.git import Commit, Repository
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.execution.plan import check_release
from bugmatrix.python_api import arguments
from bugmatrix.record.model import Record


@Parameter(name="*", group="What to go along")
@dataclasses.dataclass(frozen=True, kw_only=True)
class BisectRange:
    package: str | None = None
    """Any package, or `python`. By default, the script's main library."""
    first: Annotated[str | None, Parameter(name="--from")] = None
    """The oldest release to try. With --repo, it may be a commit."""
    last: Annotated[str | None, Parameter(name="--to")] = None
    """The newest release to try. With --repo, it may be a commit."""
    pre: bool = False
    """Admit pre-releases."""
    yanked: bool = False
    """Admit yanked releases."""
    since: str | None = None
    """Bisect the day on which the dependencies are resolved, from this one (YYYY-MM-DD)."""
    until: str | None = None
    """The last day for --since. By default, today."""
    repo: Path | None = None
    """A git clone of the package, in which to go on from the release to the commit."""

    @property
    def is_releases(self) -> bool:
        return not (self.since or any(map(self._is_revision, (self.first, self.last))))

    def named_package(self) -> str | None:
        if self.package is None:
            return None
        try:
            name = canonicalize_name(self.package, validate=True)
        except InvalidName:
            hint = "Give its name alone. Versions go in --from and --to."
            raise BadInput(f"--package {self.package} is not the name of a package", hint) from None
        if wrong := check_release(name, None):
            raise BadInput(f"--package {self.package}: {wrong[0]}", wrong[1])
        return name

    def source(self, case: Case) -> Source | None:
        if self.repo is None:
            return None
        return Source(Repository.open(self.repo.expanduser()), self.main_package(case))

    def axis(self, case: Case, backend: str, held: Overrides, record: Record) -> Axis:
        if self.since:
            return self._days(self.since, case, backend, held)
        if self.until:
            raise BadInput("--until ends a range of days", "Give its first with --since.")
        package = self.main_package(case)
        if not self.is_releases and (source := self.source(case)):
            return along_commits(case, backend, held, source, self._commits(source))
        if package in held.pins:
            cause = f"--with holds {package} still, and its releases are the ones to try"
            raise BadInput(cause, "Leave it out of --with, or give another --package.")
        old, new = _release("--from", package, self.first), _release("--to", package, self.last)
        if old and new and old > new:
            raise self._reversed()
        wanted = Range(package, old, new, self.pre, self.yanked)
        return along_releases(case, backend, held, wanted, record)

    def main_package(self, case: Case) -> str:
        names = {Requirement(text).name for text in case.dependencies} - {"python"}
        if package := self.named_package() or package_of(case):
            return package
        hint = f"Give --package, like --package {min(names, default='python')}, or --since DATE."
        raise BadInput("it isn't clear whose releases to try", hint, case.path)

    def _reversed(self) -> BadInput:
        swapped = shlex.join(["--from", str(self.last or "HEAD"), "--to", str(self.first)])
        return BadInput(
            f"the range is reversed: {self.first} is newer than {self.last or 'HEAD'}",
            f"Write {swapped}. It doesn't matter which of them fails.",
        )

    def _days(self, since: str, case: Case, backend: str, held: Overrides) -> Axis:
        if self.first or self.last or self.yanked:
            hint = "Leave out --from, --to and --yanked. --until ends the range."
            raise BadInput("--since bisects days, and not the releases of one package", hint)
        first = arguments.day("--since", since)
        last = arguments.day("--until", self.until) if self.until else arguments.today()
        if first > last:
            raise BadInput(f"the range is reversed: {first} is after {last}", "Swap the two days.")
        return along_days(case, backend, held, self.named_package() or "", (first, last))

    def _is_revision(self, text: str | None) -> bool:
        if self.repo is None or text in (None, "latest"):
            return False
        return not re.fullmatch(r"v?\d+(\.\d+)+[\w.+]*|\d{1,6}", str(text))

    def _commits(self, source: Source) -> tuple[Commit | None, Commit]:
        if self.first is None:
            hint = f"Give --from too: a commit, or a release of {source.package}."
            raise BadInput("a range of commits needs a start", hint)
        start = self._commit("--from", self.first, source)
        end = self._commit("--to", self.last or "HEAD", source) or source.repository.commit("HEAD")
        if start and start != end and source.repository.is_ancestor(end, start):
            raise self._reversed()
        return start, end

    def _commit(self, flag: str, text: str, source: Source) -> Commit | None:
        if not self._is_revision(text):
            version = _release(flag, source.package, text)
            find = source.start_of if flag == "--from" else source.end_of
            return find(version) if version else None
        try:
            return source.repository.commit(text)
        except Unavailable:
            cause = f"{flag} {text} is neither a version nor a commit of this clone"
            raise BadInput(cause, "Check it, or fetch the commit.", self.repo) from None


def _release(flag: str, package: str, text: str | None) -> Version | None:
    if text is None or (flag, text) == ("--to", "latest"):
        return None
    try:
        version = Version(text)
    except InvalidVersion:
        hint = f"Name a release of {package}. A commit needs --repo, and a date --since."
        raise BadInput(f"{flag} {text} is not a version", hint) from None
    if wrong := check_release(package, str(version)):
        raise BadInput(f"{flag} {text}: {wrong[0]}", wrong[1])
    return version
