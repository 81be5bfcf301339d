"""Packages that come from a path, as in `--with jax=~/src/jax`."""

import email
import fnmatch
import shutil
import sys
import zipfile
from email.message import Message
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from bugmatrix import logs
from bugmatrix.decoding import decode
from bugmatrix.environment.tools import uv
from bugmatrix.errors import BadInput, Unavailable, explain

_NOT_SOURCE = (".git", ".nox", ".tox", ".venv", "__pycache__")


def local_wheel(name: str, path: Path, scratch: Path) -> tuple[str, Path]:
    """Return the version and wheel of a path. A checkout is built into `scratch`."""
    if not path.exists():
        hint = f"Give a checkout or a wheel. For a release, write {name}==VERSION."
        raise BadInput("no such file or folder", hint, path)
    wheel = path if path.suffix == ".whl" else _build(path, scratch)
    try:
        found, version, _, _ = parse_wheel_filename(wheel.name)
    except InvalidWheelFilename:
        raise BadInput("is not named like a wheel", "Give it its first name back.", path) from None
    if found != name:
        raise BadInput(f"holds {found}, not {name}", f"Write --with {found}=PATH.", path)
    return str(version), wheel


def wheel_metadata(wheel: Path) -> Message:
    with zipfile.ZipFile(wheel) as archive:
        path = min(fnmatch.filter(archive.namelist(), "*.dist-info/METADATA"), key=len)
        return email.message_from_string(decode(archive.read(path)))


def _build(path: Path, folder: Path) -> Path:
    source = path
    try:
        if path.is_dir():
            # A build litters its source folder, so it gets a copy.
            source = folder / "source"
            shutil.copytree(
                path, source, symlinks=True, ignore=shutil.ignore_patterns(*_NOT_SOURCE)
            )
            if (path / ".git").exists():  # Some builds ask git for their version.
                (source / ".git").symlink_to(path / ".git")
        uv.build_wheel(source, sys.executable, folder)
    except (Unavailable, OSError) as error:
        cause = explain(error) if isinstance(error, OSError) else error
        hint = f"Give a folder with a pyproject.toml or setup.py, or a wheel. See {logs.path()}."
        raise BadInput(f"no wheel can be built from it: {cause}", hint, path) from None
    return next(folder.glob("*.whl"))
