"""Every call to uv."""

import contextlib
import datetime
import os
import re
import sysconfig
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from bugmatrix import cache, logs, subprocesses
from bugmatrix.decoding import decode
from bugmatrix.environment.lock import Package
from bugmatrix.environment.tools.index import certificates, index_url, without_secrets
from bugmatrix.environment.tools.uv_log import FILTER, ResolverLog, read_log, without_debug_lines
from bugmatrix.errors import Unavailable, gist

# How to reach the index is the user's to say. What to take from it is not.
_CONNECTION = re.compile(
    r"UV_(HTTP_|CONCURRENT_|INDEX_.*_(USERNAME|PASSWORD)$|OFFLINE|NATIVE_TLS|SYSTEM_CERTS"
    r"|INSECURE_HOST|KEYRING_PROVIDER)"
)
_BAD_DOWNLOAD = re.compile(r"Hash mismatch for `([\w.-]+)|Failed to install: ([\w.]+)-")
# MessagePack: an array that begins with two strings, the name and the version.
_STRING = rb"(?:[\xa0-\xbf]|\xd9.)"
_CACHED_METADATA = re.compile(rb"(?s)[\x90-\x9f]%b[\w.-]+%b([\w.+!]+)" % (_STRING, _STRING))
_SETTINGS = ("UV_", "PIP_", "PYTHON", "VIRTUAL_ENV", "CONDA_", "JAX_", "XLA_", "TF_")

# find_uv_bin reads these. In Python 3.11, a thread gets None for them while another loads them.
sysconfig.get_config_vars()


class NoSolution(Unavailable):
    """No set of versions satisfies the request, among those that the resolver was shown."""

    def __init__(self, reason: str, log: ResolverLog) -> None:
        super().__init__(reason, impossible=True)
        self.log = log


@dataclass(frozen=True)
class Request:
    requirements: Sequence[str]
    as_of: datetime.datetime | None
    other_dates: dict[str, datetime.datetime | None] = field(default_factory=dict)
    constraints: Sequence[str] = ()
    dropped: Sequence[str] = ()
    only_binary: Sequence[str] = ()
    links: Sequence[str] = ()  # pages of wheels, beside the index


@dataclass(frozen=True)
class Solution:
    packages: tuple[Package, ...]
    needs_building: bool
    from_index: dict[str, bool]  # the packages that are no local file: has each an upload time?
    log: ResolverLog
    undated: frozenset[str] = frozenset()  # the packages that the date could not be applied to


def downloads() -> Path:
    return cache.root() / "downloads" / "uv"


def is_offline() -> bool:
    return os.environ.get("UV_OFFLINE", "").lower() in ("1", "true", "t", "yes", "y", "on")


def solve(request: Request, python: Path, refresh: Sequence[str] = ()) -> Solution:
    """Return uv's solution as it is. `solver.solve` checks it against the index's faults."""
    arguments = ["pip", "compile", "requirements.in", "--python", str(python), "--no-header"]
    arguments += ["--generate-hashes"] if request.links else []  # Such pages give none.
    arguments += ["--format=pylock.toml", "--constraints=constraints.in", "--excludes=dropped.in"]
    arguments += [f"--only-binary={name}" for name in request.only_binary]
    arguments += _refresh_flags(refresh)
    if request.as_of:
        arguments.append(f"--exclude-newer={request.as_of.isoformat()}")
        arguments += [
            f"--exclude-newer-package={name}={date.isoformat() if date else 'false'}"
            for name, date in request.other_dates.items()
        ]
    files = {
        "requirements.in": [*_find_links(request.links), *request.requirements],
        "constraints.in": request.constraints,
        "dropped.in": request.dropped,
    }
    printed, log = _uv(arguments, files)
    found = tomllib.loads(printed).get("packages", [])
    return Solution(
        tuple(map(_package, found)),
        any("sdist" in entry and not entry.get("wheels") for entry in found),
        {e["name"]: "upload-time" in _files(e)[0] for e in found if "archive" not in e},
        log,
    )


def can_read(file: Path, python: Path) -> bool:
    """Return whether uv finds valid metadata in a wheel or a source archive."""
    arguments = ["pip", "compile", "file.in", "--python", str(python), "--no-deps"]
    try:
        _uv(arguments, {"file.in": [file.as_uri()]})
    except Unavailable:
        return False
    return True


def is_misnamed(error: Unavailable) -> bool:
    """Return whether uv refused a release because its metadata names another package."""
    return "does not match given name" in str(error)


def versions_read(name: str, version: str) -> set[str]:
    """Return the versions in the metadata that uv has cached for the wheels of a release.

    uv checks only the name in a wheel that it resolves by, and says nothing of its version.
    """
    found = set()
    for source in ("pypi", "index/*"):
        for path in downloads().glob(f"wheels-v*/{source}/{name}/{version}-*.msgpack"):
            with contextlib.suppress(OSError), path.open("rb") as file:
                if head := _CACHED_METADATA.match(file.read(300)):
                    found.add(decode(head[1]))
    return found


def _refresh_flags(names: Iterable[str]) -> list[str]:
    return [f"--refresh-package={name}" for name in names]


def _files(entry: dict[str, Any]) -> list[dict[str, Any]]:
    return entry.get("wheels") or [entry.get("sdist") or entry.get("archive") or {}]


def _find_links(links: Sequence[str]) -> list[str]:
    return [f"--find-links {link}" for link in links]


def _package(entry: dict[str, Any]) -> Package:
    hashes = {file.get("hashes", {}).get("sha256") for file in _files(entry)} - {None}
    if not hashes:
        raise Unavailable(f"the index gives no SHA-256 for {entry['name']}, so it can't be locked")
    return Package(entry["name"], entry["version"], tuple(sorted(hashes)))


def create_venv(python: Path, folder: Path) -> None:
    _uv(["venv", "--system-site-packages", "--no-project", f"--python={python}", str(folder)])


def install(
    packages: Iterable[Package],
    wheels: dict[str, str],
    build_tools: Sequence[str],
    links: Sequence[str],
    python: Path,
) -> None:
    lines = [
        requirement(package.name, package.version, wheels)
        + "".join(f" --hash=sha256:{sha256}" for sha256 in package.sha256)
        for package in packages
    ]
    arguments = ["pip", "install", "-r", "lock.in", "--python", str(python), "--no-deps"]
    arguments += ["--require-hashes", "--link-mode=hardlink", "--build-constraints=tools.in"]
    files = {"lock.in": [*_find_links(links), *lines], "tools.in": build_tools}
    forgotten: list[str] = []
    refreshed: set[str] = set()
    while True:
        try:
            _uv([*arguments, *_refresh_flags(sorted(refreshed))], files)
            return
        except NoSolution as error:
            # The fault may be one that uv has cached, and that the index no longer has.
            names = {*error.log.unmatched, *(each.name for each in error.log.unreadable)}
            if is_offline() or names <= refreshed:
                raise Unavailable(_why_not_installed(error)) from None
            refreshed |= names
        except Unavailable as error:
            # uv would keep a download that is wrong or has lost a file, and fail on it for ever.
            bad = _BAD_DOWNLOAD.search(str(error))
            if not bad or "disk is full" in str(error):
                raise
            forget([name := bad[1] or bad[2]])
            if name in forgotten:
                raise
            forgotten.append(name)


def _why_not_installed(error: NoSolution) -> str:
    log = error.log
    if log.status and log.blank:
        return f"the index refused {log.blank[0]} (HTTP {log.status})"
    if is_offline():
        return f"UV_OFFLINE is set, and the downloads lack some of the lock: {error}"
    return f"the index no longer serves the lock: {error}"


def requirement(name: str, version: str, wheels: dict[str, str]) -> str:
    return f"{name} @ {Path(wheels[name]).as_uri()}" if name in wheels else f"{name}=={version}"


def build_wheel(
    source: Path, python: str, folder: Path, as_of: datetime.datetime | None = None
) -> None:
    dated = [f"--exclude-newer={as_of.isoformat()}"] if as_of else []
    _uv(["build", "--wheel", f"--python={python}", f"--out-dir={folder}", *dated, str(source)])


def forget(names: Sequence[str]) -> None:
    """Remove the downloads of some packages, in all their versions."""
    _uv(["cache", "clean", *names])


def _uv(
    arguments: list[str], files: dict[str, Sequence[str]] | None = None
) -> tuple[str, ResolverLog]:
    """Run uv, and return what it printed and what its resolver met."""
    with subprocesses.scratch() as folder:
        for name, lines in (files or {}).items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        done = subprocesses.finish([find_uv_bin(), *arguments], cwd=folder, env=_variables(folder))
    whole = without_secrets(decode(done.stderr))
    message, log = without_debug_lines(whole), read_log(whole)
    logs.write(f"uv {' '.join(arguments)}", message)
    if done.returncode == 0:
        return decode(done.stdout), log
    raise _failure(message, done.returncode, log)


def _failure(message: str, status: int, log: ResolverLog) -> Unavailable:
    error = re.split(r"(?m)^\s*(?:error:|\u00d7)", message, maxsplit=1)[-1]
    error = re.split(r"(?m)^\s*(?:hint:|help:|\[std(?:out|err)\])", error)[0]
    error = " ".join(re.sub(r"[\u2500-\u257f\u25b6]", " ", error).split())
    if error.startswith("No solution found when resolving dependencies"):
        return NoSolution(error[max(error.find("Because"), 0) :], log)
    if "No space left on device" in message:
        return Unavailable(f"the disk is full: {gist(error)[:300]}")
    return Unavailable(gist(error)[:600] or f"uv ended with status {status}")


def _variables(scratch: Path) -> dict[str, str]:
    variables = {
        name: value
        for name, value in os.environ.items()
        if _CONNECTION.match(name) or not name.startswith(_SETTINGS)
    }
    own = {
        "UV_NO_CONFIG": "1",
        "UV_CACHE_DIR": str(downloads()),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_PREVIEW_FEATURES": "content-addressed-cache",  # Equal files of all wheels are one.
        "TMPDIR": str(scratch),
        "LC_ALL": "C.UTF-8",  # for the setup.py of an old source archive
        "UV_NO_PROGRESS": "1",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
        "RUST_LOG": FILTER,
        # Not as an argument, where `ps` would show its password.
        "UV_DEFAULT_INDEX": index_url(),
        "SSL_CERT_FILE": certificates(),
    }
    return variables | {name: value for name, value in own.items() if value}
