"""Which known bugs a set of versions has. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix.case.model import Case, Pins
from bugmatrix.cells import named_packages
from bugmatrix.history.order import is_older
from bugmatrix.history.span import believed
from bugmatrix.paste.versions import TENSORFLOWS, with_builds
from bugmatrix.record.model import Entry
from bugmatrix.verdict.outcome import AFFECTED, Verdict

# measured    a recorded cell has these very versions
# inferred    the nearest cells, older and newer, all have the bug
# undecided   the nearest on one side has it, and on the other it is absent or was never tried
Evidence = Literal["measured", "inferred", "undecided"]
_ORDER = ("measured", "inferred", "undecided")
_FAILING = (*AFFECTED, Verdict.CHANGED)


@dataclass(frozen=True)
class Exposure:
    case: Case
    evidence: Evidence
    backends: tuple[str, ...]
    nearest: tuple[Entry, ...]  # the cells that it rests on, a failing one first

    @property
    def is_silent(self) -> bool:
        """Whether the result is wrong, with no error to say so."""
        return any(outcome.origin == "check" for outcome in self.nearest[0].outcomes)

    @property
    def order(self) -> tuple[bool, int, str]:
        return not self.is_silent, _ORDER.index(self.evidence), self.case.slug


def exposure(case: Case, entries: Sequence[Entry], versions: Pins) -> Exposure | None:
    needed = {r.name for r in map(Requirement, case.dependencies) if not r.marker} - {"python"}
    if not _as_builds(needed) <= versions.keys():
        return None
    main = next(iter(_as_builds(set(named_packages(case)[:1]))), None)
    columns: dict[tuple[str, str], list[Entry]] = {}
    for entry in believed(case, entries):
        if _as_builds(set(entry.pins) - {"python"}) <= versions.keys():
            columns.setdefault((entry.platform, entry.backend), []).append(entry)
    found = [
        (backend, seen)
        for (_, backend), its in columns.items()
        if (seen := _in(its, main, versions))
    ]
    if not found:
        return None
    evidence, nearest = min((seen for _, seen in found), key=lambda seen: _ORDER.index(seen[0]))
    backends = tuple(dict.fromkeys(backend for backend, seen in found if seen[0] == evidence))
    ordered = sorted(nearest, key=lambda entry: entry.verdict not in _FAILING)
    return Exposure(case, evidence, backends, tuple(ordered))


def _as_builds(names: set[str]) -> set[str]:
    return {"tensorflow" if name in TENSORFLOWS else name for name in names}


def _in(
    entries: list[Entry], main: str | None, versions: Pins
) -> tuple[Evidence, list[Entry]] | None:
    near = _within(entries, main, versions)
    sides = [(entry, _sides(entry.pins, near)) for entry in entries]
    if same := [entry for entry, side in sides if side <= {0}]:
        entry = max(same, key=lambda each: len(each.pins))
        has_others = _sides(entry.pins | _main(entry), versions) <= {0}
        evidence: Evidence = "measured" if has_others else "inferred"
        return (evidence, [entry]) if entry.verdict in _FAILING else None
    older = [entry for entry, side in sides if side <= {-1, 0}]
    newer = [entry for entry, side in sides if side <= {0, 1}]
    below = [e for e in older if not any(is_older(e.point, other.point) for other in older)]
    above = [e for e in newer if not any(is_older(other.point, e.point) for other in newer)]
    failing = [entry for entry in below + above if entry.verdict in _FAILING]
    if below and above and failing and len({entry.verdict for entry in below + above}) == 1:
        return "inferred", failing
    # Before the oldest cell, the feature may not even exist.
    return ("undecided", below + above) if below and failing else None


def _within(entries: list[Entry], main: str | None, versions: Pins) -> Pins:
    """Beside the package that a case is about, the oldest that can be had stands for older ones."""
    raised = dict(versions)
    for name in versions.keys() - {main}:
        pinned = {entry.pins[name] for entry in entries if name in entry.pins}
        if pinned and name == "python" and len(pinned) == 1:
            raised[name] = min(pinned)  # It is pinned so that the rest can be installed.
        elif pinned:
            raised[name] = max(versions[name], min(pinned, key=Version), key=Version)
    return raised


def _main(entry: Entry) -> Pins:
    return {name: v for name, v in entry.packages.items() if name not in ("numpy", "libtpu")}


def _sides(recorded: Pins, versions: Pins) -> set[int]:
    """For each package that both have: -1 where the recorded is older, 0 the same, 1 newer."""
    sides = set()
    for name, version in with_builds(recorded).items():
        if name in versions:
            one, other = Version(version), Version(versions[name])
            if name == "python":
                one, other = (Version(f"{each.major}.{each.minor}") for each in (one, other))
            sides.add((one > other) - (one < other))
    return sides
