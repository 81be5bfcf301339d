"""Keeping the cache within its budget: the least recently used go first, never one in use."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bugmatrix import cache
from bugmatrix.case.model import Pins
from bugmatrix.environment import build
from bugmatrix.environment.integrity import bytecode
from bugmatrix.environment.integrity.manifest import MARKER
from bugmatrix.environment.lock import CondaPackage, Lock
from bugmatrix.environment.tools import conda, uv
from bugmatrix.storage import locked

_LARGE = 10**10


@dataclass(frozen=True)
class Stored:
    """An environment that is built."""

    name: str
    path: Path
    python: str
    packages: Pins
    lock: Lock
    last_used: float


def stored() -> list[Stored]:
    """Return the environments that are built, least recently used first."""
    found = []
    for marker in cache.root().glob(f"environments/*/{MARKER}"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            built = msgspec.json.decode(marker.read_bytes(), type=build.Built)
            lock, used = built.lock, marker.stat().st_mtime
            python = str(lock.python)
            found.append(Stored(built.name, marker.parent, python, lock.packages, lock, used))
    return sorted(found, key=lambda each: each.last_used)


def usage() -> int:
    """Return the bytes that the cache takes. A file with several hard links counts once."""
    return sum(file.st_blocks * 512 for file in _files(cache.root()))


def _files(folder: Path) -> Iterator[os.stat_result]:
    seen: set[int] = set()
    folders = [str(folder)]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.inode() not in seen:
                    seen.add(entry.inode())
                    yield entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def make_room(new: Path | None, budget: int) -> list[Stored]:
    """Prune after a build, going by a tally: measuring a large cache takes seconds."""
    with contextlib.suppress(OSError, ValueError), locked(cache.mutex("tally")):
        # A quarter more, for bytecode and for an interpreter that may be new too.
        tally = int(_tally().read_text()) + (_own_size(new) * 5 // 4 if new else 0)
        _tally().write_text(str(tally))
        if tally <= budget:
            return []
    return prune(budget, headroom=budget // 10 if budget > _LARGE else 0)


def _tally() -> Path:
    return cache.root() / "tally"


def _measure() -> int:
    used = usage()
    with contextlib.suppress(OSError):
        _tally().write_text(str(used))
    return used


def _own_size(folder: Path) -> int:
    """Return the bytes that no other environment shares. The downloads may have two more links."""
    return sum(file.st_blocks * 512 for file in _files(folder) if file.st_nlink <= 3)


def prune(budget: int, headroom: int = 0) -> list[Stored]:
    """Remove environments, and the downloads that only they needed, until the rest fits.

    If it has to remove any, it frees `headroom` bytes more, so that the next build need not.
    """
    removed: list[Stored] = []
    with locked(cache.mutex("prune")):
        while (excess := _measure() - budget) > 0:
            victims = _evict(excess + headroom)
            removed += victims
            # Builds wait only for this part, and not for the measuring.
            with locked(build.downloads_mutex()):
                _remove_leftovers()
                kept = {package for each in stored() for package in each.lock.pypi}
                gone = {package for each in victims for package in each.lock.pypi} - kept
                if gone:
                    uv.forget(sorted({package.name for package in gone}))
                if not victims and _measure() > budget:
                    # What is in use keeps its own hard links to the files.
                    for name in ("downloads", "projects"):
                        shutil.rmtree(cache.root() / name, ignore_errors=True)
                    break
    return removed


def _evict(excess: int) -> list[Stored]:
    """Remove about that many bytes. It estimates, since measuring the cache takes seconds."""
    victims = []
    for each in stored():
        if excess <= 0:
            break
        own = _own_size(each.path)
        if _remove_unless_in_use(each.path):
            victims.append(each)
            excess -= own
    return victims


def _remove_leftovers() -> None:
    """Remove half-built environments, and unused interpreters, conda packages and bytecode."""
    environments = stored()
    needed = {each.path for each in environments}
    needed |= {build.interpreter_folder(each.lock.conda) for each in environments}
    for kind in ("environments", "interpreters"):
        for folder in set(cache.root().glob(f"{kind}/*")) - needed:
            _remove_unless_in_use(folder)
    linked: set[str] = set()
    for marker in cache.root().glob(f"interpreters/*/{MARKER}"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            packages = msgspec.json.decode(marker.read_bytes(), type=list[CondaPackage])
            linked |= {package.stem for package in packages}
    conda.forget([each.name for each in conda.downloads().glob("*/") if each.name not in linked])
    bytecode.remove_unused()


def _remove_unless_in_use(folder: Path) -> bool:
    try:
        with locked(build.use_mutex(folder), wait=False):
            build.remove(folder)
    except BlockingIOError:
        return False
    return True
