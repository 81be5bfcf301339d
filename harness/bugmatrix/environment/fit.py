"""Checking that a lock is one of the spec under whose name it was found. Pure."""

import contextlib
import re
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from bugmatrix.case.model import Pins
from bugmatrix.case.versions import exact_version
from bugmatrix.environment.accelerators import accelerators
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.resolution.era import minor
from bugmatrix.environment.spec import Spec

# How a conflict quotes its pins: in uv's words, and in ours for a Python.
_REQUIRED = re.compile(r"(?<!conclude that )you require `?([\w.-]+)==([\w.+!]*\w)(?![\w.]*\*)")
_PYTHON = re.compile(r"([\w.-]+) (\S+) requires Python .*, not (\S+)")


def misfit(spec: Spec, lock: Lock) -> str | None:
    """Return the first way in which a lock contradicts a spec, or None if it fits."""
    try:
        found = _of_conflict(spec, lock.conflict) if lock.conflict else _of_packages(spec, lock)
        return next(found, None)
    except InvalidVersion as error:
        return f"it has a version that is none ({error})"


def _of_packages(spec: Spec, lock: Lock) -> Iterator[str]:
    if lock.python is None:
        yield "it has no Python"
        return
    versions = _versions(spec, lock) | {"python": lock.python}

    def has(name: str) -> str:
        return f"it has {name} {versions[name]}" if name in versions else f"it has no {name}"

    held = {name: version for name, version in spec.held.items() if name in versions}
    for name, pin in (held | spec.pins).items():
        if name not in versions or not _is_pinned(name, versions[name], pin):
            yield f"{has(name)}, and the pin is {pin}"
    for wanted in map(Requirement, spec.requires):
        name = wanted.name
        is_overruled = name == "python" and name in spec.pins
        if is_overruled or not _applies(wanted, lock.python):
            continue
        if name not in versions or not wanted.specifier.contains(versions[name], True):
            yield f"{has(name)}, and the case requires {wanted}"
    if spec.cutoff and lock.as_of != spec.cutoff.isoformat():
        yield f"its date is {lock.as_of or 'open'}, not {spec.cutoff.isoformat()}"


def _versions(spec: Spec, lock: Lock) -> Pins:
    """Return the locked versions, where a device's build also counts as what it replaces."""
    versions = lock.packages
    for kit in accelerators().kit if spec.kit else ():
        if kit.device == spec.kit and kit.instead_of and kit.add:
            build = Requirement(kit.add[0].partition("==")[0]).name
            if build in versions:
                versions.setdefault(kit.instead_of, versions[build])
    return versions


def _is_pinned(name: str, version: str, pin: str) -> bool:
    if version == pin:
        return True
    if name == "python":
        parts = Version(pin).release
        return Version(version).release[: len(parts)] == parts
    return Version(pin) in (Version(version), Version(Version(version).public))


def _applies(requirement: Requirement, python: str) -> bool:
    """Return whether a marker holds. One that asks about the machine can't be told from a lock."""
    marker = requirement.marker
    if marker is None:
        return True
    variables = {"python_version": minor(python), "python_full_version": python}
    words = set(re.findall(r"\w+", re.sub(r'"[^"]*"', "", str(marker))))
    with contextlib.suppress(ValueError):
        return words <= {*variables, "and", "or", "not", "in"} and marker.evaluate(variables)
    return False


def _of_conflict(spec: Spec, conflict: str) -> Iterator[str]:
    quoted = _REQUIRED.findall(conflict)
    if python := _PYTHON.fullmatch(conflict):
        quoted = [(python[1], python[2]), ("python", python[3])]
    exact = [(r.name, exact_version(r)) for r in map(Requirement, spec.requires)]
    asked = {(name, Version(pin)) for name, pin in [*spec.pins.items(), *exact] if pin}
    for name, version in quoted:
        if (name, Version(version)) not in asked:
            yield f"its conflict is one of {name} {version}"
    if not any(name in conflict for name in spec.names):
        yield "its conflict is one of other packages"
