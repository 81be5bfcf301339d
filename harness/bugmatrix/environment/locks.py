"""Where locks are kept: committed with a project, or in the cache until they are."""

import contextlib
import datetime
from pathlib import Path

from bugmatrix import cache, project
from bugmatrix.environment import archive
from bugmatrix.environment.accelerators import accelerators, check_pins
from bugmatrix.environment.conda import channel
from bugmatrix.environment.equip import equip
from bugmatrix.environment.index import index_url
from bugmatrix.environment.knowledge import knowledge
from bugmatrix.environment.lock import Lock, read_lock, write_lock
from bugmatrix.environment.resolve import resolve
from bugmatrix.environment.spec import PLATFORM, Spec
from bugmatrix.errors import BadInput
from bugmatrix.storage import digest, locked


def committed_path(spec: Spec, root: Path, platform: str = PLATFORM) -> Path:
    return root / "environments" / "locks" / platform / f"{spec.name}.json"


def committed_lock(spec: Spec, root: Path, platform: str = PLATFORM) -> Lock | None:
    paths = (committed_path(spec, folder, platform) for folder in (root, project.BUNDLED))
    return next((read_lock(path) for path in paths if path.is_file()), None)


def known_lock(spec: Spec, root: Path) -> Lock | None:
    """The lock of an environment, if it can be had with no network."""
    if spec.is_local:
        return None
    if lock := committed_lock(spec, root):
        return lock
    with contextlib.suppress(BadInput):  # A damaged file of the cache is as good as none.
        return read_lock(_cached_path(spec))
    return None


def obtain_lock(spec: Spec, root: Path, log: Path) -> Lock:
    if spec.is_local:
        return new_lock(spec, root, log)
    with locked(cache.mutex(f"resolve-{digest(spec.name)}")):
        if lock := known_lock(spec, root):
            return lock
        lock = new_lock(spec, root, log)
        cache_lock(spec, lock)
        return lock


def new_lock(spec: Spec, root: Path, log: Path) -> Lock:
    check_pins(spec)
    return equip(spec, obtain_lock(spec.plain, root, log), log) if spec.kit else resolve(spec, log)


def cache_lock(spec: Spec, lock: Lock) -> None:
    write_lock(_cached_path(spec), lock)


def commit_lock(spec: Spec, root: Path, lock: Lock) -> bool:
    """Save a lock with its project, and say whether that changed anything."""
    path = committed_path(spec, root)
    if path.is_file() and read_lock(path) == lock:
        return False
    write_lock(path, lock)
    return True


def _cached_path(spec: Spec) -> Path:
    # With no package pinned, the era is today, and what holds for it may not hold tomorrow.
    today = datetime.datetime.now(datetime.UTC).date()
    is_past = spec.as_of < today if spec.as_of else spec.pins.keys() - {"python"}
    day = None if is_past else today
    sources = [index_url(), channel(), archive.address()]
    key = digest([spec.name, PLATFORM, knowledge(), accelerators().kit, sources, day])
    return cache.root() / "locks" / f"{key}.json"
