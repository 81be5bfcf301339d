"""Interpreters, and the builds that PyPI has deleted, from conda-forge through py-rattler."""

import os
import re
import shutil
import warnings
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from packaging.version import VERSION_PATTERN, Version

from bugmatrix import cache
from bugmatrix.environment.lock import CondaPackage
from bugmatrix.environment.tools.index import without_secrets
from bugmatrix.errors import Unavailable, gist

# Elsewhere rattler is imported where it is used, since a cached run never needs it.
if TYPE_CHECKING:
    import rattler

T = TypeVar("T")
_TIMEOUT = 120


def channel() -> str:
    return os.environ.get("BUGMATRIX_CONDA_CHANNEL", "").rstrip("/") or "conda-forge"


def downloads() -> Path:
    return cache.root() / "downloads" / "conda"


@cache.per_call
def pythons() -> list[Version]:
    import rattler

    subdirs = [rattler.Subdir.current()]
    found = _run(lambda: _gateway().query([channel()], subdirs, ["python"], recursive=False))
    versions = {str(record.version) for records in found for record in records}
    pattern = re.compile(VERSION_PATTERN, re.VERBOSE)
    return sorted(Version(version) for version in versions if pattern.fullmatch(version))


@cache.per_call
def solve(python: str, *builds: tuple[str, str]) -> tuple[CondaPackage, ...]:
    """Return an interpreter and some (name, version) builds, with their native libraries.

    Their Python dependencies are left out: uv takes those from the index, where dates hold.
    """
    import rattler

    specs = [f"python =={python}" if python.count(".") > 1 else f"python {python}.*"]
    specs += [f"{name} =={version}" for name, version in builds]

    def start() -> Coroutine[Any, Any, list[rattler.RepoDataRecord]]:
        # A lock must not depend on whether the machine that made it had a GPU.
        machine = [v for v in rattler.VirtualPackage.detect() if "cuda" not in str(v).lower()]
        return rattler.solve([channel()], specs, gateway=_gateway(), virtual_packages=machine)

    records = {record.name.normalized: record for record in _run(start)}
    needs = {name: {need.split()[0] for need in record.depends} for name, record in records.items()}
    wanted = ["python", *(name for name, _ in builds)]
    for name in wanted:  # grows as it is read
        wanted += [
            need
            for need in needs[name]
            if need in records and need not in wanted and "python" not in needs[need]
        ]
    return tuple(_locked(records[name]) for name in sorted(wanted))


def _locked(record: "rattler.RepoDataRecord") -> CondaPackage:
    if record.sha256 is None:
        raise Unavailable(f"the conda channel gives no hash for {record.file_name}")
    extension = "conda" if record.file_name.endswith(".conda") else "tar.bz2"
    name, version, build = record.file_name.removesuffix(f".{extension}").rsplit("-", 2)
    return CondaPackage(name, version, build, record.subdir, extension, record.sha256.hex())


def install(packages: Sequence[CondaPackage], prefix: Path) -> None:
    """Install straight from a lock, without downloading the channel's index."""
    import rattler

    def start() -> Coroutine[Any, Any, None]:
        base = rattler.Channel(channel()).base_url.rstrip("/")
        records = [
            rattler.RepoDataRecord(
                rattler.PackageRecord(
                    package.name,
                    package.version,
                    rattler.BuildString(package.build),
                    0,
                    package.subdir,
                    sha256=bytes.fromhex(package.sha256),
                ),
                f"{package.stem}.{package.extension}",
                f"{base}/{package.subdir}/{package.stem}.{package.extension}",
                base,
            )
            for package in packages
        ]
        return rattler.install(records, prefix, downloads(), show_progress=False, client=_client())

    _run(start)


def forget(stems: Sequence[str]) -> None:
    """Remove the downloads of some packages."""
    for stem in stems:
        shutil.rmtree(downloads() / stem, ignore_errors=True)


def _client() -> "rattler.Client":
    import rattler

    return rattler.Client.default_client(max_retries=2, timeout=_TIMEOUT)


@cache.per_call
def _gateway() -> "rattler.Gateway":
    import rattler

    return rattler.Gateway(cache.root() / "downloads" / "conda-index", client=_client())


def _run(start: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a coroutine of rattler's to its end, and turn its errors into Unavailable."""
    import asyncio

    from rattler.exceptions import SolverError

    try:
        has_loop = bool(asyncio.get_running_loop())
    except RuntimeError:
        has_loop = False
    try:
        with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(1) as thread:
            if has_loop:  # as in a notebook. A thread can run only one.
                return thread.submit(lambda: asyncio.run(start())).result()
            return asyncio.run(start())
    except Exception as error:  # rattler's errors share no base class
        reason = gist(without_secrets(f"conda channel {channel()}: {error}"))
        raise Unavailable(reason, impossible=isinstance(error, SolverError)) from None
