"""From a spec to a lock: choose the date, the Python and the repairs, and let uv do the rest."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix.case import uv_settings
from bugmatrix.case.model import Pins
from bugmatrix.environment.accelerators import check_pins
from bugmatrix.environment.build import downloads_mutex, interpreter
from bugmatrix.environment.lock import FORMAT, Lock
from bugmatrix.environment.releases import Release, releases
from bugmatrix.environment.resolution import era, solver, undated
from bugmatrix.environment.resolution.draft import Draft, request_for
from bugmatrix.environment.resolution.era import Companion
from bugmatrix.environment.rules import rules
from bugmatrix.environment.spec import PLATFORM, Spec
from bugmatrix.environment.tools import archive, conda, uv
from bugmatrix.errors import Unavailable
from bugmatrix.storage import locked

_PYTHONS_TRIED = 3
_ROUNDS = 4
_INSTANT = datetime.timedelta(microseconds=1)


class _Conflict(Exception):
    """The pins' own requirements exclude each other."""


def resolve(spec: Spec) -> Lock:
    draft = _draft(spec)
    try:
        with locked(downloads_mutex(), shared=True):
            return _with_leader(draft)
    except _Conflict as conflict:
        return Lock(format=FORMAT, conflict=str(conflict))


def why_uninstallable(spec: Spec) -> str | None:
    """Why the pins can't be installed here, where the index tells that without any solving."""
    try:
        check_pins(spec)
        if not any(_choices(_draft(spec))):
            raise _no_wheels(spec)
    except Unavailable as error:
        if not error.impossible:
            raise
        return str(error)
    except _Conflict:
        pass  # That is an outcome.
    return None


def _no_wheels(spec: Spec) -> Unavailable:
    return Unavailable(f"there are no wheels for {spec} on {PLATFORM}", impossible=True)


def _draft(spec: Spec) -> Draft:
    if objection := uv_settings.objection(spec.requires):
        raise Unavailable(objection)
    pinned = {name: _release(spec, name) for name in spec.pins if name != "python"}
    date = _date(spec, pinned)
    if spec.cutoff and not spec.as_of:
        # To a draft, `as_of` says that the date was given, and that no Python may move it.
        spec = msgspec.structs.replace(spec, as_of=(spec.cutoff - _INSTANT).date())
    return Draft(spec, pinned, date)


def _date(spec: Spec, pinned: dict[str, Release]) -> datetime.datetime | None:
    return spec.cutoff or era.cutoff(pinned, rules().repairs_for(spec.pins))


def _undated_pins(draft: Draft) -> set[str]:
    """Return the pins that should set the date, and whose upload times the index doesn't give."""
    if draft.spec.cutoff or draft.date or draft.spec.wheels:
        return set()
    exempt = {name for repair in rules().repairs_for(draft.versions) for name in repair.undated}
    names = {n for n, r in draft.pinned.items() if r.files and not (r.date or r.archived)} - exempt
    # With no pin of the user's the date is today, whichever leader has been chosen.
    return names if draft.spec.pins.keys() - {"python"} else set()


def _listed(name: str) -> list[Release]:
    """Return the releases of a package of the pair. Were there none, others would stand in."""
    if found := list(releases(name).values()):
        return found
    raise solver.Unlisted(name, 404)


def _release(spec: Spec, name: str) -> Release:
    version, pair = Version(spec.pins[name]), rules().pair
    if name in spec.wheels:
        return Release(version, (Path(spec.wheels[name]).name,))
    if release := releases(name).get(version):
        return release
    if name == pair.companion and version in [Version(build.version) for build in pair.conda]:
        return Release(version, ())
    if pair.was_withdrawn(name, str(version)) and not archive.address():
        raise Unavailable(f"{name} {version} is {archive.ONLY_THERE}", impossible=True)
    raise Unavailable(f"the index has no {name} {version}", impossible=True)


def _with_leader(draft: Draft) -> Lock:
    """Whether the pair's leader is wanted, and which, may only show in a first solution."""
    pair = rules().pair
    if pair.leader in draft.pinned:
        return _on_some_python(draft)
    if pair.companion in draft.pinned:
        own = draft.versions[pair.companion]
        fitting = [r for r in _listed(pair.leader) if pair.fits(str(r.version), own)]
        same = [r for r in fitting if r.version <= Version(own)]
        leader = (
            era.yanked_twin(draft.pinned[pair.companion], same)
            or era.newest(same, None)
            or next(iter(fitting), None)
        )
        return _on_some_python(_led_by(draft, leader) if leader else draft)
    first = _on_some_python(draft)
    wanted = first.packages.get(pair.leader)
    if wanted is None:
        return first
    candidates = era.nearest_leaders(pair, wanted, _listed(pair.leader), _listed(pair.companion))
    failure = Unavailable(f"no {pair.companion} fits {pair.leader} {wanted}", impossible=True)
    for leader in candidates:
        replaced = "" if leader.version == Version(wanted) else wanted
        try:
            return _on_some_python(replace(_led_by(draft, leader), stands_in_for=replaced))
        except Unavailable as error:
            if not error.impossible or isinstance(error, solver.Unlisted):
                raise
            failure = error
    if candidates and all(leader.version != Version(wanted) for leader in candidates):
        tried = " or ".join(str(leader.version) for leader in candidates)
        gone = f"the {pair.companion} of its {pair.leader} {wanted} is gone"
        raise Unavailable(f"{gone}, and {tried} can't stand in: {failure}", impossible=True)
    raise failure


def _led_by(draft: Draft, leader: Release) -> Draft:
    """As if the leader had been pinned too. With no pins, the date stays today."""
    pinned = draft.pinned | {rules().pair.leader: leader}
    date = _date(draft.spec, pinned) if draft.pinned and not draft.spec.cutoff else draft.date
    return replace(draft, pinned=pinned, date=date)


def _on_some_python(draft: Draft) -> Lock:
    failures: list[tuple[Draft, uv.NoSolution]] = []
    for choice in _choices(draft):
        try:
            return _repaired(choice)
        except uv.NoSolution as error:
            failures.append((choice, error))
        if len(failures) == _PYTHONS_TRIED:
            break
    if not failures:
        raise _no_wheels(draft.spec)
    choice, failure = failures[0]
    if not draft.spec.held:
        _raise_if_pins_conflict(choice)
    raise Unavailable(f"no solution on Python {choice.python}: {failure}", impossible=True)


def _choices(draft: Draft) -> Iterator[Draft]:
    """Each Python for which the pins have files, once: those of the best companion first."""
    own = [release for name, release in draft.pinned.items() if name != rules().pair.companion]
    pythons = [
        python
        for python in _pythons(draft)
        if all(release.admits(python) and release.has_file_for(python) for release in own)
    ]
    for companion in _companions(draft):
        for python in [each for each in pythons if companion is None or companion.suits(each)]:
            pythons.remove(python)
            yield replace(draft, python=python, companion=companion)


def _pythons(draft: Draft) -> list[str]:
    allowed = draft.spec.python_range
    if python := draft.spec.pins.get("python"):
        for name, release in draft.pinned.items():
            if name in draft.spec.pins and not release.admits(python):
                needs = f"{name} {release.version} requires Python {release.requires_python}"
                raise _Conflict(f"{needs}, not {python}")
        is_open = allowed and python == era.minor(python)
        return [era.within(python, conda.pythons(), allowed) if is_open else python]
    offered = [
        era.minor(str(version))
        for version in conda.pythons()
        if not version.is_prerelease and version in allowed
    ]
    order = era.python_order(offered, draft.date, rules().pythons)
    return [era.within(python, conda.pythons(), allowed) for python in order]


def _companions(draft: Draft) -> list[Companion] | list[None]:
    """[None] where there is no choice for us to make."""
    pair = rules().pair
    leader, pinned = draft.versions.get(pair.leader), draft.versions.get(pair.companion)
    if pair.companion in draft.spec.wheels:
        assert pinned
        return [Companion(pinned, draft.pinned[pair.companion], None)]
    if not pinned and leader and draft.pinned[pair.leader].yanked:
        # uv takes a yanked release only where the request itself pins it.
        twin = era.yanked_twin(draft.pinned[pair.leader], _listed(pair.companion))
        pinned = str(twin.version) if twin else None
    if not pinned and (not leader or Version(leader) >= Version(pair.declared_since)):
        return [None]
    if found := era.companions(pair, leader, pinned, _listed(pair.companion)):
        return found
    reason = f"no {pair.companion} that fits {pair.leader} {leader} can still be had"
    raise Unavailable(reason, impossible=True)


def _repaired(draft: Draft) -> Lock:
    """Solve until the repairs that were applied are those that the solution calls for."""
    known, pair = rules(), rules().pair
    undated.check(timeless := _undated_pins(draft))
    builds = [(pair.companion, draft.from_conda.version)] if draft.from_conda else []
    base = conda.solve(draft.python, *builds)
    repairs = known.repairs_for(_expected(draft))
    with interpreter(base) as python:
        for _ in range(_ROUNDS):
            solution = solver.solve(request_for(draft, repairs), python)
            versions = {package.name: package.version for package in solution.packages}
            applied, repairs = repairs, known.repairs_for(versions | draft.versions)
            if applied == repairs:
                break
        tools = _build_tools(draft, python) if solution.needs_building else None
    adapter = draft.companion and draft.companion.adapter
    lock = Lock(
        format=FORMAT,
        as_of=draft.as_of.isoformat() if draft.as_of else None,
        notes=(*draft.notes, *([adapter.reason] if adapter else [])),
        adapter=adapter.file if adapter else None,
        build_tools=tuple(f"{p.name}=={p.version}" for p in tools.packages) if tools else (),
        archive=draft.archive_pages,
        conda=base,
        conda_provides=tuple(name for name, _ in builds),
        pypi=solution.packages,
    )
    return undated.mark(lock, timeless.union(solution.undated, tools.undated if tools else ()))


def _build_tools(draft: Draft, python: Path) -> uv.Solution | None:
    """An index without them serves source archives that build with something else."""
    try:
        return solver.solve(uv.Request(["setuptools", "wheel"], draft.as_of), python)
    except Unavailable as error:
        if not error.impossible:
            raise
        return None


def _expected(draft: Draft) -> Pins:
    """The likely versions of the dependencies, since some can't be solved before their repair."""
    versions = draft.spec.held | draft.versions
    for name in set(draft.spec.names) - {"python", *versions}:
        if release := era.newest(releases(name).values(), draft.as_of):
            versions[name] = str(release.version)
    return versions


def _raise_if_pins_conflict(draft: Draft) -> None:
    """Each pin can be had, and together they can't, on any date and with no repair in the way."""
    whole = request_for(draft, rules().repairs_for(draft.versions))
    spec = draft.spec
    pins = [uv.requirement(n, v, spec.wheels) for n, v in spec.pins.items() if n != "python"]
    pins += [
        r for r in spec.requires if Requirement(r).specifier and Requirement(r).name != "python"
    ]
    bare = replace(whole, as_of=None, constraints=())
    with interpreter(conda.solve(draft.python)) as python:

        def objection(requirements: list[str]) -> str | None:
            try:
                solver.solve(replace(bare, requirements=requirements), python)
            except uv.NoSolution as error:
                return str(error)
            return None

        if (conflict := objection(pins)) and not any(objection([pin]) for pin in pins):
            raise _Conflict(conflict)
