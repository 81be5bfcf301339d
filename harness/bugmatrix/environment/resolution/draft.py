"""An environment while it is being resolved, and what to ask of uv for it."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement

from bugmatrix.case.model import Pins
from bugmatrix.environment.releases import Release, releases
from bugmatrix.environment.resolution import era
from bugmatrix.environment.resolution.era import Companion
from bugmatrix.environment.rules import CondaBuild, Repair, rules
from bugmatrix.environment.spec import Spec
from bugmatrix.environment.tools import archive, uv
from bugmatrix.libraries import usual_build


@dataclass(frozen=True)
class Draft:
    """What has been decided so far."""

    spec: Spec
    pinned: dict[str, Release]
    date: datetime.datetime | None
    python: str = ""
    companion: Companion | None = None
    stands_in_for: str = ""  # the leader of the date, where another takes its place

    @property
    def versions(self) -> Pins:
        return {name: str(release.version) for name, release in self.pinned.items()}

    @property
    def as_of(self) -> datetime.datetime | None:
        if self.spec.as_of:
            return self.date
        date = max([self.date, *_awaited(self.spec)]) if self.date else None
        return era.cutoff_on(self.python, date, rules().pythons)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.stands_in_for:
            return ()
        pair = rules().pair
        used = f"{pair.leader} {self.versions[pair.leader]}"
        return (f"{used} stands in for {self.stands_in_for}, whose {pair.companion} is gone",)

    @property
    def archive_pages(self) -> tuple[str, ...]:
        source = self.companion and self.companion.source
        return (archive.CPU_PAGE,) if isinstance(source, Release) and source.archived else ()

    @property
    def from_conda(self) -> CondaBuild | None:
        source = self.companion and self.companion.source
        return source if isinstance(source, CondaBuild) else None


def _awaited(spec: Spec) -> Iterator[datetime.datetime]:
    """The dates by which the spec's unpinned packages had a release that suits its pins."""
    repairs = rules().repairs_for(spec.pins)
    for wanted in (Requirement(text) for repair in repairs for text in repair.wait_for):
        for name in spec.names:
            if name not in spec.pins and usual_build(name) == wanted.name:
                dates = [
                    release.date
                    for version, release in releases(name).items()
                    if release.date and not release.yanked and not version.is_prerelease
                    if version in wanted.specifier
                ]
                if dates:
                    yield (min(dates) + era.GRACE).replace(microsecond=0)


def request_for(draft: Draft, repairs: tuple[Repair, ...]) -> uv.Request:
    pair, spec = rules().pair, draft.spec
    versions = draft.versions | (
        {pair.companion: draft.companion.version} if draft.companion else {}
    )
    requirements = [
        uv.requirement(name, version, spec.wheels) for name, version in versions.items()
    ]
    requirements += [text for text in spec.requires if Requirement(text).name != "python"]
    requirements += draft.from_conda.requires if draft.from_conda else ()

    def unpinned(texts: tuple[str, ...]) -> list[str]:
        """A pin is the user's word, which no repair overrules."""
        return [text for text in texts if Requirement(text).name not in spec.pins]

    requirements += [text for repair in repairs for text in unpinned(repair.add)]
    named = {Requirement(text).name for text in requirements}
    dropped = [name for repair in repairs for name in repair.drop if name not in named]
    undecided = pair.leader not in versions and not draft.companion
    if draft.from_conda or undecided:
        dropped.append(pair.companion)
    other_dates: dict[str, datetime.datetime | None] = {
        name: draft.as_of + datetime.timedelta(days)
        for repair in repairs
        for name, days in repair.days_late.items()
        if draft.as_of
    }
    other_dates |= dict.fromkeys(name for repair in repairs for name in repair.undated)
    # A pin's wheel for one Python may have been uploaded long after the release.
    other_dates |= dict.fromkeys([*versions, *spec.held])
    constraints = [text for repair in repairs for text in unpinned(repair.constrain)]
    if draft.stands_in_for:  # Where that leaves no solution, the next stand-in is tried.
        constraints += [text for repair in repairs for text in repair.stand_in]
    constraints += [f"{name}=={version}" for name, version in spec.held.items()]
    return uv.Request(
        requirements,
        draft.as_of,
        other_dates,
        constraints,
        dropped,
        [name for repair in repairs for name in repair.only_binary],
        archive.links(draft.archive_pages),
    )
