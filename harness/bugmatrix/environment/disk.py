"""Keeping the cache within its budget: the least recently used go first, never one in use."""

import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bugmatrix import cache
from bugmatrix.environment import build, conda, uv
from bugmatrix.environment.build import MARKER, Built
from bugmatrix.environment.lock import CondaPackage
from bugmatrix.storage import locked


@dataclass(frozen=True)
class Stored:
    folder: Path
    built: Built
    last_used: float


def stored() -> list[Stored]:
    """The environments that are built, least recently used first."""
    found = []
    for marker in cache.root().glob(f"environments/*/{MARKER}"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            built = msgspec.json.decode(marker.read_bytes(), type=Built)
            found.append(Stored(marker.parent, built, marker.stat().st_mtime))
    return sorted(found, key=lambda each: each.last_used)


def usage() -> int:
    """The bytes that the cache takes, with a file that has several hard links counted once."""
    seen: set[int] = set()
    total = 0
    folders = [str(cache.root())]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.inode() not in seen:
                    seen.add(entry.inode())
                    total += entry.stat(follow_symlinks=False).st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return total


def prune(budget: int, log: Path) -> list[Stored]:
    """Remove environments, and the downloads that only they needed, until the rest fits."""
    if usage() <= budget:
        return []
    removed: list[Stored] = []
    with locked(build.downloads_mutex()):
        _remove_leftovers()
        for victim in stored():
            if usage() <= budget:
                return removed
            if _remove_unless_in_use(victim.folder):
                removed.append(victim)
                kept = {package for each in stored() for package in each.built.lock.pypi}
                if names := [p.name for p in victim.built.lock.pypi if p not in kept]:
                    uv.forget(names, log)
                _remove_leftovers()
        if usage() > budget:
            # What is in use keeps its own hard links to the files.
            shutil.rmtree(cache.root() / "downloads", ignore_errors=True)
    return removed


def _remove_leftovers() -> None:
    """Half-built environments, and interpreters and conda packages that nothing needs."""
    environments = stored()
    needed = {each.folder for each in environments}
    needed |= {build.interpreter_folder(each.built.lock.conda) for each in environments}
    for kind in ("environments", "interpreters"):
        for folder in set(cache.root().glob(f"{kind}/*")) - needed:
            _remove_unless_in_use(folder)
    linked: set[str] = set()
    for marker in cache.root().glob(f"interpreters/*/{MARKER}"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            packages = msgspec.json.decode(marker.read_bytes(), type=list[CondaPackage])
            linked |= {package.stem for package in packages}
    for folder in conda.downloads().glob("*/"):
        if folder.name not in linked:
            shutil.rmtree(folder, ignore_errors=True)


def _remove_unless_in_use(folder: Path) -> bool:
    try:
        with locked(build.use_mutex(folder), wait=False):
            build.remove(folder)
    except BlockingIOError:
        return False
    return True
