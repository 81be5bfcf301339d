"""Noticing that an environment is no longer as it was built.

It is against accidents. Whoever means to can set a file's time back.
"""

import contextlib
from pathlib import Path

import msgspec

from bugmatrix.environment.integrity import bytecode
from bugmatrix.environment.integrity.contents import NEVER_IMPORTED, SEAL, Contents, contents_of
from bugmatrix.environment.integrity.watcher import FileWatcher
from bugmatrix.storage import write_atomically

_LOOKS_BEFORE_ALARM = 2


class Manifest:
    def __init__(self, folder: Path, folders: dict[str, int]) -> None:
        self._folder, self._folders = folder, folders
        self._build = self._which_build()
        self._alarm, self._looks = FileWatcher(), 0

    @classmethod
    def make(cls, folder: Path, python: str) -> "Manifest":
        """Of a new environment, which also gets the bytecode that others have compiled for it."""
        contents = contents_of(str(folder))
        bytecode.lend(contents.sources, python)
        write_atomically(folder / SEAL, msgspec.json.encode(contents.folders))
        return cls(folder, contents.folders)

    @classmethod
    def unbroken(cls, folder: Path) -> "Manifest | None":
        """Before an environment is used. Bytecode that no run has vouched for is removed."""
        try:
            folders = msgspec.json.decode((folder / SEAL).read_bytes(), type=dict[str, int])
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None
        seal, contents = cls(folder, folders), contents_of(str(folder))
        bytecode.discard(contents.compiled)
        return None if seal._first_change(contents) else seal

    def change(self) -> str | None:
        """After a run: a folder or a file that is not as it was. If none is, its bytecode stays."""
        if self._which_build() != self._build:
            return str(self._folder)
        if not self._alarm.changed():
            return None
        self._looks += 1
        contents = contents_of(str(self._folder), NEVER_IMPORTED)
        # Setting it costs as much as two looks. What it newly watches has to be looked at after.
        while self._looks >= _LOOKS_BEFORE_ALARM and self._alarm.watch(contents.paths):
            contents = contents_of(str(self._folder), NEVER_IMPORTED)
        changed = self._first_change(contents) or next(iter(contents.overwritten), None)
        (bytecode.discard if changed else bytecode.keep)(contents.compiled)
        return changed

    def close(self) -> None:
        self._alarm.close()

    def _first_change(self, contents: Contents) -> str | None:
        for path, checksum in contents.folders.items():
            if self._folders.get(path) != checksum:
                return f"{self._folder}{path}"
        return None

    def _which_build(self) -> tuple[int, int] | None:
        """Another worker may have found it changed, and built it again."""
        with contextlib.suppress(OSError):
            file = (self._folder / SEAL).stat()
            return file.st_ino, file.st_mtime_ns
        return None
