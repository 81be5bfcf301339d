"""A lock: the name, version and hash of everything in an environment, and no URL."""

import codecs
import functools
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from bugmatrix.case.model import Pins
from bugmatrix.errors import BadInput
from bugmatrix.storage import decode_versioned, digest, write_atomically

FORMAT = 1

# These end up in requirement files, paths and URLs, where they must stay one word.
Word = Annotated[str, Meta(pattern=r"\A\w[\w.+!=-]*\Z")]
Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class CondaPackage(Struct, frozen=True):
    name: Word
    version: Word
    build: Word
    subdir: Word
    extension: Word
    sha256: Sha256

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.version}-{self.build}"


class Package(Struct, frozen=True):
    name: Word
    version: Word
    sha256: tuple[Sha256, ...]  # of each file that suits the platform


class Lock(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    format: int
    as_of: str | None = None
    # Pins that exclude each other have a lock too, so that finding it out needs no network.
    conflict: str | None = None
    notes: tuple[str, ...] = ()
    undated: bool = False  # The index gave no upload times, so its packages may be too new.
    adapter: Word | None = None
    build_tools: tuple[Word, ...] = ()  # for the packages that exist only as source
    archive: tuple[Word, ...] = ()  # the pages of Google's archive that some packages are on
    conda: tuple[CondaPackage, ...] = ()
    conda_provides: tuple[Word, ...] = ()
    pypi: tuple[Package, ...] = ()

    @property
    def python(self) -> str | None:
        return next((package.version for package in self.conda if package.name == "python"), None)

    @property
    def packages(self) -> Pins:
        provided = [package for package in self.conda if package.name in self.conda_provides]
        versions = {package.name: package.version for package in provided}
        versions |= {package.name: package.version for package in self.pypi}
        return dict(sorted(versions.items()))

    @functools.cached_property
    def digest(self) -> str:
        """Equal for locks that install the same things. An undated one equals no dated one."""
        mark = ["undated"] if self.undated else []
        return digest([self.conda, self.pypi, self.adapter, self.conflict, *mark])


def read_lock(path: Path) -> Lock:
    hint = "Restore it from version control, or delete it to resolve the environment again."
    try:
        return _decoded(path, path.read_bytes())
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        raise BadInput(f"the lock can't be read: {error}", hint, path) from None


@functools.lru_cache(maxsize=256)  # Each cell of an environment asks for it.
def _decoded(path: Path, content: bytes) -> Lock:
    return decode_versioned(path, content.removeprefix(codecs.BOM_UTF8), Lock, FORMAT, "lock")


def write_lock(path: Path, lock: Lock) -> None:
    """JSON with one package on a line, so that a diff names what moved."""

    def compact(value: object) -> str:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

    def block(value: object) -> str:
        if not isinstance(value, list | tuple):
            return compact(value)
        return "[\n" + ",\n".join(f"  {compact(item)}" for item in value) + "\n ]"

    fields = [f' "{key}": {block(value)}' for key, value in msgspec.to_builtins(lock).items()]
    write_atomically(path, ("{\n" + ",\n".join(fields) + "\n}\n").encode())
