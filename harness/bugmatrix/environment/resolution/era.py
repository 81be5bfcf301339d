"""The choices that make an environment one of its time. Pure: releases in, choices out."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from bugmatrix.environment.releases import Release
from bugmatrix.environment.rules import Adapter, CondaBuild, Pair, Python, Repair

# Packages that are released together reach the index hours apart.
GRACE = datetime.timedelta(days=2)


@dataclass(frozen=True)
class Companion:
    """A build of the pair's second package: from the index, or else from conda."""

    version: str
    source: Release | CondaBuild
    adapter: Adapter | None

    def suits(self, python: str) -> bool:
        if isinstance(self.source, CondaBuild):
            return minor(python) in self.source.pythons
        return self.source.admits(python) and self.source.has_file_for(python)


def minor(python: str) -> str:
    return ".".join(python.split(".")[:2])


def midnight(date: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(date, datetime.time(), datetime.UTC)


def cutoff(pinned: dict[str, Release], repairs: Sequence[Repair]) -> datetime.datetime | None:
    """The date of the pins; None, for today, where there is no pin or one has no date."""
    undated = {name for repair in repairs for name in repair.undated}
    dates = [release.date for name, release in pinned.items() if name not in undated]
    if not dates or None in dates:
        return None
    floors = [midnight(repair.not_before) for repair in repairs if repair.not_before]
    return max([max(filter(None, dates)) + GRACE, *floors]).replace(microsecond=0)


def cutoff_on(
    python: str, date: datetime.datetime | None, known: Sequence[Python]
) -> datetime.datetime | None:
    """A Python that is younger than the pins moves the date to when there were wheels for it."""
    since = [midnight(each.wheels_since) for each in known if each.version == minor(python)]
    return max(date, *since) if date and since else None


def python_order(
    offered: Iterable[str], date: datetime.datetime | None, known: Sequence[Python]
) -> list[str]:
    """The Python of the date first, then older ones, then newer ones."""
    usual = max(
        Version(python.version)
        for python in known
        if python.preferred_since and (date is None or midnight(python.preferred_since) <= date)
    )
    oldest = min(Version(python.version) for python in known)
    versions = sorted(version for version in set(map(Version, offered)) if version >= oldest)
    older = [str(version) for version in reversed(versions) if version <= usual]
    return older + [str(version) for version in versions if version > usual]


def within(python: str, offered: Iterable[Version], allowed: SpecifierSet) -> str:
    """Return a minor version as it is, or its newest allowed patch if only some are allowed."""
    patches = [v for v in offered if not v.is_prerelease and minor(str(v)) == python]
    fitting = [version for version in patches if version in allowed]
    return str(max(fitting)) if 0 < len(fitting) < len(patches) else python


def newest(releases: Iterable[Release], date: datetime.datetime | None) -> Release | None:
    """The release that an install on that date would have taken."""
    usable = [
        release
        for release in releases
        if not release.yanked and not (date and release.date and release.date > date)
    ]
    return max(usable, key=lambda r: (not r.version.is_prerelease, r.version), default=None)


def yanked_twin(release: Release, others: Iterable[Release]) -> Release | None:
    """Return the other half of the pair, if both halves of that version were yanked."""
    twins = (other for other in others if other.yanked and other.version == release.version)
    return next(twins, None) if release.yanked else None


def companions(
    pair: Pair, leader: str | None, pinned: str | None, on_index: Iterable[Release]
) -> list[Companion]:
    """The builds that can go with a leader, best first. A pinned one is taken, fit or not."""
    sources: list[Release | CondaBuild] = [*on_index, *pair.conda]
    if pinned:
        sources = [each for each in sources if Version(str(each.version)) == Version(pinned)]
    elif leader:
        sources = [
            each
            for each in sources
            if pair.fits(leader, str(each.version)) and not getattr(each, "yanked", False)
        ]
    found = [
        Companion(str(each.version), each, pair.adapter(leader or "0", str(each.version)))
        for each in sources
    ]
    return sorted(found, key=lambda each: (not each.adapter, Version(each.version)), reverse=True)


def nearest_leaders(
    pair: Pair, wanted: str, leaders: Iterable[Release], on_index: Sequence[Release]
) -> list[Release]:
    """For a leader that nobody pinned: the nearest on either side that has a companion.

    The newer comes first, since a library uses new names at once and old ones go slowly.
    """
    usable = [
        release
        for release in leaders
        if not release.yanked and companions(pair, str(release.version), None, on_index)
    ]
    older = [release for release in usable if release.version < Version(wanted)]
    newer = [release for release in usable if release.version >= Version(wanted)]
    return newer[:1] + older[-1:]
