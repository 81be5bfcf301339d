"""Options that several commands share."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix.cells import Overrides
from bugmatrix.environment.inventory import inventory
from bugmatrix.environment.local import local_wheel
from bugmatrix.errors import BadInput, Unavailable

Cases = Annotated[str, Parameter(name="CASE", help="A path, a folder or a slug.")]
With = Annotated[
    list[str] | None,
    Parameter(name="--with", help="PKG==VERSION or PKG=PATH, in place of the header's pin."),
]
Json = Annotated[bool, Parameter(help="Print one JSON document, and nothing else.")]


@contextlib.contextmanager
def read_overrides(
    pins: Sequence[str] | None, python: str | None, log: Path
) -> Iterator[Overrides]:
    """The wheels that are built from paths last as long as the block."""
    if python and pins:
        raise BadInput("--python uses an interpreter as it is, so --with can't apply", "Give one.")
    with contextlib.ExitStack() as stack:
        yield _as_it_is(python) if python else _pinned(pins or (), stack, log)


def _pinned(pins: Sequence[str], stack: contextlib.ExitStack, log: Path) -> Overrides:
    versions: dict[str, str] = {}
    wheels: dict[str, str] = {}
    for text in pins:
        mend = "Write --with PKG==VERSION, or --with PKG=PATH."
        name, _, value = text.partition("=")
        try:
            name = canonicalize_name(name.strip(), validate=True)
            if name in versions:
                raise BadInput(f"--with names {name} twice", "For several, use the case's matrix.")
            if value.startswith("="):
                versions[name] = str(Version(value[1:]))
                continue
        except (InvalidName, InvalidVersion):
            value = ""
        if not value:
            raise BadInput(f"--with {text} names no release and no path", mend)
        if name == "python":
            raise BadInput(f"--with {text}", "Write --with python==3.11, or --python PATH.")
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bugmatrix-")))
        versions[name], wheel = local_wheel(name, Path(value).expanduser().resolve(), scratch, log)
        wheels[name] = str(wheel)
    return Overrides(versions, wheels)


def _as_it_is(python: str) -> Overrides:
    found = sys.executable if python == "current" else shutil.which(Path(python).expanduser())
    # Not resolved: the link is what makes it a virtual environment's Python.
    path = Path(found or python).absolute()
    try:
        return Overrides(interpreter=str(path), installed=inventory(path))
    except Unavailable:
        mend = "Give the path of an interpreter, or `current`."
        raise BadInput("--python names no Python that runs", mend, python) from None
