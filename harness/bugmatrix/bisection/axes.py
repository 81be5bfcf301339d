"""The steps of a bisection: the releases of a package, its commits, or the days since a date."""

import bisect
import dataclasses
import datetime
from collections.abc import Sequence

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix.bisection.search import Axis
from bugmatrix.bisection.source import Source
from bugmatrix.bisection.strategy import BUDGET, reach_within
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, spec_of
from bugmatrix.environment.lock_store import obtain_lock
from bugmatrix.environment.releases import releases
from bugmatrix.environment.resolution import era
from bugmatrix.environment.resolution.resolve import why_uninstallable
from bugmatrix.environment.rules import rules
from bugmatrix.environment.tools import conda
from bugmatrix.environment.tools.git import Commit
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.record.model import Record
from bugmatrix.verdict.outcome import Untried

# The widest spacing of releases. Of 48 that makes 8 to survey, 3 to narrow and one for a hint.
REACH = 7
_SURVEYED = 8


@dataclasses.dataclass(frozen=True)
class Range:
    package: str
    first: Version | None = None
    last: Version | None = None
    pre: bool = False
    yanked: bool = False


def along_releases(
    case: Case, backend: str, overrides: Overrides, wanted: Range, record: Record
) -> Axis:
    package, versions = wanted.package, _versions(case, wanted)
    if not versions:
        hint = "Widen --from and --to, or admit more with --pre or --yanked."
        raise BadInput(f"{package} has no release in that range", hint)
    cells = [
        Cell(case, spec_of(case, {package: str(v)}, backend, overrides), backend) for v in versions
    ]
    obstacles = {step: why_uninstallable(cell.spec) for step, cell in enumerate(cells)}
    absent = {step: Untried(why, impossible=True) for step, why in obstacles.items() if why}
    usable = {v: step for step, v in enumerate(versions) if step not in absent}
    hints = {usable[v] for v in _recorded_edges(case, record, package, backend) if v in usable}
    if usable and package in case.reported:
        # Where the reported release can't be had, the next that can is the best guess.
        later = [step for v, step in usable.items() if v >= Version(case.reported[package])]
        hints.update(later[:1])
    reach = reach_within(BUDGET - bool(hints), len(usable), REACH)
    labels, left_out = list(map(str, versions)), _yanked_among(package, versions)
    return Axis(package, "release", labels, cells, reach, hints, absent, left_out)


def _yanked_among(package: str, versions: Sequence[Version]) -> dict[str, int]:
    """Return the yanked releases that the range leaves out, each with the step that follows it."""
    listed = releases(package).values() if package != "python" else ()
    return {
        str(each.version): bisect.bisect(versions, each.version)
        for each in listed
        if each.yanked and not each.version.is_prerelease and each.version not in versions
    }


def _versions(case: Case, wanted: Range) -> list[Version]:
    """An end that is named counts as asked for, even if it is yanked or a pre-release."""
    ends = [end for end in (wanted.first, wanted.last) if end]
    if wanted.package == "python":
        offered = _pythons(wanted, in_full=any(len(end.release) > 2 for end in ends))
    else:
        pair = rules().pair
        listed = releases(wanted.package).values()
        offered = [each.version for each in listed if wanted.yanked or not each.yanked]
        offered += [Version(b.version) for b in pair.conda if wanted.package == pair.companion]
    finals = [version for version in offered if wanted.pre or not version.is_prerelease]
    own = [r for r in map(Requirement, case.dependencies) if r.name == wanted.package]
    limits = [each for r in own if not r.marker for each in r.specifier if each.operator != "=="]
    return sorted(
        version
        for version in {*finals, *ends}
        if (wanted.first or version) <= version <= (wanted.last or version)
        and (version in ends or all(limit.contains(version, True) for limit in limits))
    )


def _pythons(wanted: Range, in_full: bool) -> list[Version]:
    oldest = Version(rules().pythons[0].version)
    offered = [v for v in conda.pythons() if v >= oldest and (wanted.pre or not v.is_prerelease)]
    return offered if in_full else [Version(era.minor(str(version))) for version in offered]


def _recorded_edges(case: Case, record: Record, package: str, backend: str) -> set[Version]:
    """The recorded releases that stand beside one with another outcome, or beside none."""
    known: dict[Version, frozenset[tuple[str, ...]]] = {}
    for entry in record.cells:
        if entry.backend == backend and entry.source == "lock" and package in entry.pins:
            version = Version(entry.pins[package])
            known[version] = known.get(version, frozenset()) | entry.signatures
    order = sorted(known)
    outcomes = [None, *(known[version] for version in order), None]
    return {v for at, v in enumerate(order) if len(set(outcomes[at : at + 3])) > 1}


def along_days(
    case: Case,
    backend: str,
    overrides: Overrides,
    suspect: str,
    span: tuple[datetime.date, datetime.date],
) -> Axis:
    first, last = span
    days = [first + datetime.timedelta(count) for count in range((last - first).days + 1)]
    _check_dates(case)
    # Whoever changed nothing still has the Python of the first day.
    pins = {} if "python" in overrides.pins else _python_of(case, backend, overrides, days)
    cells = [
        Cell(case, spec_of(case, pins, backend, replace(overrides, as_of=d)), backend) for d in days
    ]
    return Axis(suspect, "day", [day.isoformat() for day in days], cells, _reach(len(days)))


def _check_dates(case: Case) -> None:
    for name in {Requirement(text).name for text in case.dependencies} - {"python"}:
        if any(release.date is None for release in releases(name).values()):
            raise Unavailable(f"the index doesn't say when the releases of {name} came out")


def _python_of(
    case: Case, backend: str, overrides: Overrides, days: Sequence[datetime.date]
) -> dict[str, str]:
    cell = Cell(case, spec_of(case, {}, backend, replace(overrides, as_of=days[0])), backend)
    try:
        python = obtain_lock(cell.spec, cell.root).python
    except Unavailable as error:
        if not error.impossible:
            raise
        cause = f"its dependencies can't be installed as of {days[0]}: {error}"
        raise BadInput(cause, "Give a later --since.", case.path) from None
    return {"python": era.minor(python)} if python else {}


def along_commits(
    case: Case,
    backend: str,
    overrides: Overrides,
    source: Source,
    ends: tuple[Commit | None, Commit],
) -> Axis:
    """They run in the environment of the first release after them, or else of the newest."""
    start, end = ends
    listed = [each for each in releases(source.package).values() if not each.yanked]
    later = [each for each in listed if each.date and each.date.date().isoformat() >= end.date]
    cells = [
        Cell(
            case, spec_of(case, {source.package: str(release.version)}, backend, overrides), backend
        )
        for release in [*later, *reversed(listed)]
    ]
    cell = next((cell for cell in cells if not why_uninstallable(cell.spec)), None)
    if cell is None:
        raise Unavailable(f"no release of {source.package} can be installed to run commits in")
    modules = source.modules(end, cell)
    line = source.repository.line(start, end, modules) or [end]
    return source.axis(line, modules, cell, _reach(len(line)))


def _reach(size: int) -> int:
    """Days and commits can be thousands, and few of them change anything."""
    return max(REACH, -(-size // _SURVEYED))
