"""Noticing that an environment is no longer as it was built, by the names, sizes and times in it.

It is against accidents. Whoever means to can set a time back.
"""

import contextlib
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from bugmatrix.environment import bytecode
from bugmatrix.environment.stamp import is_stamped
from bugmatrix.storage import write_atomically

# Written last and removed first: a folder without it is half built or half deleted.
MARKER = "bugmatrix.json"
_SEAL = "bugmatrix.seal"
# Most of an environment's files, of which no import reads any. They are looked at once for all
# its cells, and the others after each.
_SELDOM = frozenset(
    ["tests", "test", "include", "share", "man", "conda-meta", "idlelib", "terminfo"]
)


@dataclass
class _Contents:
    folders: dict[str, int] = field(default_factory=dict)  # a checksum for each, by its path
    sources: list[str] = field(default_factory=list)
    compiled: list[str] = field(default_factory=list)  # bytecode that has no stamp
    overwritten: list[str] = field(default_factory=list)  # of that, what others have too


def _contents(root: str, skipped: frozenset[str] = frozenset()) -> _Contents:
    found, waiting = _Contents(), [""]
    while waiting:
        folder, facts = waiting.pop(), []
        with contextlib.suppress(OSError), os.scandir(f"{root}{folder}") as entries:
            for entry in entries:
                name = entry.name
                if name == "__pycache__":
                    _look_at_bytecode(entry.path, found)
                elif entry.is_dir(follow_symlinks=False):
                    facts.append(name)
                    waiting += [] if name in skipped else [f"{folder}/{name}"]
                elif folder or name not in (MARKER, _SEAL):
                    file = entry.stat(follow_symlinks=False)
                    facts.append(f"{name} {file.st_size} {file.st_mtime_ns} {file.st_mode}")
                    found.sources += [entry.path] if name.endswith(".py") else []
        found.folders[folder] = zlib.crc32(os.fsencode("/".join(sorted(facts))))
    return found


def _look_at_bytecode(folder: str, found: _Contents) -> None:
    """Other processes are adding to it."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.name.endswith(".pyc") and not is_stamped(file := entry.stat()):
                    found.compiled.append(entry.path)
                    found.overwritten += [entry.path] if file.st_nlink > 1 else []
            except FileNotFoundError:
                continue


class Seal:
    def __init__(self, folder: Path, folders: dict[str, int]) -> None:
        self._folder, self._folders = folder, folders
        self._build = self._which_build()

    @classmethod
    def make(cls, folder: Path, python: str) -> "Seal":
        """Of a new environment, which also gets the bytecode that others have compiled for it."""
        contents = _contents(str(folder))
        bytecode.lend(contents.sources, python)
        folders = {ascii(path): checksum for path, checksum in contents.folders.items()}
        write_atomically(folder / _SEAL, msgspec.json.encode(folders))
        return cls(folder, folders)

    @classmethod
    def unbroken(cls, folder: Path) -> "Seal | None":
        """Before an environment is used. Bytecode that no run has vouched for is removed."""
        try:
            seal = cls(
                folder, msgspec.json.decode((folder / _SEAL).read_bytes(), type=dict[str, int])
            )
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None
        contents = _contents(str(folder))
        bytecode.discard(contents.compiled)
        return None if seal._first_change(contents) else seal

    def change(self) -> str | None:
        """After a run: a folder or a file that is not as it was. If none is, its bytecode stays."""
        if self._which_build() != self._build:
            return str(self._folder)
        contents = _contents(str(self._folder), _SELDOM)
        changed = self._first_change(contents) or next(iter(contents.overwritten), None)
        (bytecode.discard if changed else bytecode.keep)(contents.compiled)
        return changed

    def _first_change(self, contents: _Contents) -> str | None:
        for path, checksum in contents.folders.items():
            if self._folders.get(ascii(path)) != checksum:
                return f"{self._folder}{path}"
        return None

    def _which_build(self) -> tuple[int, int] | None:
        """Another worker may have found it changed, and built it again."""
        with contextlib.suppress(OSError):
            file = (self._folder / _SEAL).stat()
            return file.st_ino, file.st_mtime_ns
        return None
