"""Providing the environment of a spec, which is locked and built if need be."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bugmatrix import cache
from bugmatrix.case.model import Pins
from bugmatrix.environment import build, eviction
from bugmatrix.environment.integrity.manifest import Manifest
from bugmatrix.environment.inventory import inventory
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.lock_store import known_lock, obtain_lock
from bugmatrix.environment.resolution.device_packages import reporting_refusals
from bugmatrix.environment.spec import Spec
from bugmatrix.errors import Unavailable, explain
from bugmatrix.progress import notify


@dataclass(frozen=True)
class Environment:
    python: Path | None  # None where the pins exclude each other
    versions: Pins  # of Python too
    lock: Lock | None  # None for an interpreter that is used as it is
    manifests: tuple[Manifest, ...] = ()  # its own, and its interpreter's


@contextlib.contextmanager
def provide(spec: Spec, root: Path) -> Iterator[Environment]:
    with contextlib.ExitStack() as stack:
        try:
            environment = _prepare(spec, root, stack)
        except OSError as error:
            raise Unavailable(f"the environment can't be built: {explain(error)}") from None
        yield environment


def _prepare(spec: Spec, root: Path, stack: contextlib.ExitStack) -> Environment:
    if spec.interpreter:
        found = inventory(Path(spec.interpreter))
        if missing := [name for name in spec.names if name not in found]:
            raise Unavailable(f"{spec.interpreter} has no {' or '.join(missing)}", impossible=True)
        return Environment(Path(spec.interpreter), found, None)
    lock = obtain_lock(spec, root)
    if lock.conflict:
        return Environment(None, spec.pins, lock)
    folder = build.environment_folder(lock)
    is_new = not build.is_built(folder)
    with contextlib.ExitStack() as building:
        if is_new and spec.device:
            known, obtain = known_lock(spec.for_cpu, root), lambda: obtain_lock(spec.for_cpu, root)
            building.enter_context(reporting_refusals(lock, known, obtain))
        manifests = stack.enter_context(build.environment(spec, lock))
    if is_new:
        with contextlib.suppress(Unavailable):  # Failing to make room spoils nothing that is built.
            for evicted in eviction.make_room(folder, cache.disk_budget()):
                notify(f"making room: removed {evicted.name}")
    versions = {"python": str(lock.python)} | lock.packages
    return Environment(folder / "bin" / "python", versions, lock, manifests)
