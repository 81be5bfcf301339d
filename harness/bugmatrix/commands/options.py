"""Options that several commands share."""

import contextlib
import datetime
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix import cache, children
from bugmatrix.cells import Overrides
from bugmatrix.environment import conda
from bugmatrix.environment.inventory import inventory
from bugmatrix.environment.local import local_wheel
from bugmatrix.environment.releases import releases
from bugmatrix.errors import BadInput, Unavailable
from bugmatrix.matrix.plan import fault


def workers(asked: int | None, most: int = sys.maxsize) -> int:
    """Also checks the limits, so that a bad size is reported now and not by each worker."""
    cache.disk_budget(), cache.memory_limit()
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        return min(cores or 1, most)
    if asked < 0:
        raise BadInput(f"-n {asked} is not a number of workers", "Give 1 or more.")
    return max(asked, 1)


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


def day(flag: str, text: str) -> datetime.date:
    """A month stands for its first day."""
    try:
        date = datetime.date.fromisoformat(f"{text}-01" if len(text) == len("2024-03") else text)
    except ValueError:
        raise BadInput(
            f"{flag} {text} is not a date", f"Write it like {flag} 2024-03-01."
        ) from None
    # East of Greenwich, the user's today may be tomorrow.
    if date > max(today(), datetime.date.today()):
        raise BadInput(f"{flag} {text} is in the future", f"Give a day up to {today()}.")
    return min(date, today())


@contextlib.contextmanager
def read_overrides(
    pins: Sequence[str] | None, python: str | None, log: Path, pre: bool = False
) -> Iterator[Overrides]:
    """The wheels that are built from paths last as long as the block."""
    if python and pins:
        raise BadInput("--python uses an interpreter as it is, so --with can't apply", "Give one.")
    with contextlib.ExitStack() as stack:
        yield _as_it_is(python) if python else _pinned(pins or (), stack, log, pre)


def _pinned(pins: Sequence[str], stack: contextlib.ExitStack, log: Path, pre: bool) -> Overrides:
    latest: list[str] = []
    versions: dict[str, str] = {}
    wheels: dict[str, str] = {}
    for text in pins:
        mend = "Write --with PKG==VERSION, or --with PKG=PATH."
        name, _, value = text.partition("=")
        try:
            name = canonicalize_name(name.strip(), validate=True)
            if name in versions:
                raise BadInput(f"--with names {name} twice", "For several, use the case's matrix.")
            if value.strip().lower() == "=latest":
                versions[name] = _latest(name, pre)
                latest.append(name)
                continue
            if value.startswith("="):
                versions[name] = str(Version(value[1:]))
                continue
        except (InvalidName, InvalidVersion):
            value = ""
        if not value:
            raise BadInput(f"--with {text} names no release and no path", mend)
        if name == "python":
            raise BadInput(f"--with {text}", "Write --with python==3.11, or --python PATH.")
        scratch = stack.enter_context(children.scratch())
        versions[name], wheel = local_wheel(name, Path(value).expanduser().resolve(), scratch, log)
        wheels[name] = str(wheel)
    return Overrides(versions, wheels, on_trial=(*wheels, *latest))


def _latest(name: str, pre: bool) -> str:
    if wrong := fault(name, None):
        raise BadInput(f"--with {name}==latest: {wrong[0]}", wrong[1])
    if name == "python":
        offered = conda.pythons()
    else:
        offered = [version for version, release in releases(name).items() if not release.yanked]
    if admitted := [version for version in offered if pre or not version.is_prerelease]:
        return str(max(admitted))
    raise BadInput(f"{name} has only yanked releases and pre-releases", "Give --pre, or name one.")


def _as_it_is(python: str) -> Overrides:
    found = sys.executable if python == "current" else shutil.which(Path(python).expanduser())
    # Not resolved: the link is what makes it a virtual environment's Python.
    path = Path(found or python).absolute()
    try:
        return Overrides(interpreter=str(path), installed=inventory(path))
    except Unavailable:
        mend = "Give the path of an interpreter, or `current`."
        raise BadInput("--python names no Python that runs", mend, python) from None
