"""Telling that the index won't serve a package which only a backend's kit adds, such as libtpu."""

import contextlib
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bugmatrix.environment.lock import Lock
from bugmatrix.environment.lock_store import known_lock, obtain_lock
from bugmatrix.environment.releases import page_status
from bugmatrix.environment.resolution.solver import REFUSALS, refusal
from bugmatrix.environment.spec import Spec
from bugmatrix.environment.tools import uv
from bugmatrix.errors import Unavailable


@contextlib.contextmanager
def watching_kit(spec: Spec, lock: Lock, root: Path) -> Iterator[None]:
    """Raise the refusal of a kit's package: before the build if its page tells, or else after."""
    # The archive's packages need not be on the index.
    if not spec.kit or lock.archive or uv.is_offline():
        yield
        return
    plain = known_lock(spec.plain, root)
    names = [each.name for each in lock.pypi if not (plain and each.name in plain.packages)]

    def raise_if_kits(refused: dict[str, int | None]) -> None:
        usual = obtain_lock(spec.plain, root).packages if refused else {}
        for name, status in refused.items():
            if name not in usual and _serves_any(usual):
                raise refusal(name, status) from None

    with ThreadPoolExecutor(8) as pool:
        statuses = dict(zip(names, pool.map(page_status, names), strict=True))
    raise_if_kits({name: status for name, status in statuses.items() if status in REFUSALS})
    try:
        yield
    except Unavailable as error:
        raise_if_kits(_refused_files(str(error), lock))
        raise


def _serves_any(names: Collection[str]) -> bool:
    """Return whether the index is well otherwise. One that refuses everything is a mishap."""
    return any(page_status(name) == 200 for name in list(names)[:3])


def _refused_files(reason: str, lock: Lock) -> dict[str, int | None]:
    """Return the packages whose locked release, by uv's message, is unlisted or refused."""
    status = re.search(r"client error \((40[34]) ", reason)
    refused: dict[str, int | None] = {}
    for package in lock.pypi:
        stem = f"/{package.name.replace('-', '_')}-{package.version}"
        if status and stem in reason.lower():
            refused[package.name] = int(status[1])
        elif f"there is no version of {package.name}==" in reason.replace("`", ""):
            refused[package.name] = None
    return refused
