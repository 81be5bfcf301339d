"""What is in the folder of an environment: names, sizes and times."""

import os
import zlib
from dataclasses import dataclass, field

from bugmatrix.environment.integrity.verified_mark import is_stamped

# Written last and removed first: a folder without it is half built or half deleted.
MARKER = "bugmatrix.json"
SEAL = "bugmatrix.seal"
# Most of an environment's files, of which no import reads any. They are looked at once for all
# its cells, and the others after each.
NEVER_IMPORTED = frozenset(
    {"tests", "test", "include", "share", "man", "conda-meta", "terminfo", "pkgconfig"}
    | {"idlelib", "lib2to3", "turtledemo", "tcl8", "tcl8.6", "tk8.6"}
)


@dataclass
class Contents:
    folders: dict[str, int] = field(default_factory=dict)  # a checksum for each, by its path
    paths: dict[int, str] = field(default_factory=dict)  # of its files and folders, by inode
    sources: list[str] = field(default_factory=list)
    compiled: list[str] = field(default_factory=list)  # bytecode that has no stamp
    overwritten: list[str] = field(default_factory=list)  # of that, what others have too


def contents_of(root: str, skipped: frozenset[str] = frozenset()) -> Contents:
    found, waiting = Contents(), [""]
    while waiting:
        folder, facts = waiting.pop(), []
        files, below = _listing(path := f"{root}{folder}", found)
        for name in below:
            if name == "__pycache__":
                _look_at_bytecode(f"{path}/{name}", found)
            else:
                facts.append(name)
                waiting += [] if name in skipped else [f"{folder}/{name}"]
        facts += [
            f"{name} {file.st_size} {file.st_mtime_ns} {file.st_mode}"
            for name, file in files.items()
            if folder or name not in (MARKER, SEAL)
        ]
        found.sources += [f"{path}/{name}" for name in files if name.endswith(".py")]
        found.folders[ascii(folder)[1:-1]] = zlib.crc32(os.fsencode("/".join(sorted(facts))))
    return found


def _look_at_bytecode(folder: str, found: Contents) -> None:
    for name, file in _listing(folder, found)[0].items():
        if not is_stamped(file) and name.endswith(".pyc"):
            found.compiled.append(f"{folder}/{name}")
            found.overwritten += [f"{folder}/{name}"] if file.st_nlink > 1 else []


def _listing(folder: str, found: Contents) -> tuple[dict[str, os.stat_result], list[str]]:
    """The files and the folders in it. What can't be read is left out, and so differs."""
    files, below = {}, []
    try:
        descriptor = os.open(folder, os.O_RDONLY)  # so that no file's whole path is looked up
    except OSError:
        return {}, []
    try:
        for entry in os.scandir(descriptor):
            try:
                if entry.is_dir(follow_symlinks=False):
                    below.append(entry.name)
                else:
                    files[entry.name] = entry.stat(follow_symlinks=False)
            except OSError:
                continue  # Python renames the bytecode that it has written.
        found.paths[os.fstat(descriptor).st_ino] = folder
    finally:
        os.close(descriptor)
    found.paths |= {file.st_ino: f"{folder}/{name}" for name, file in files.items()}
    return files, below
