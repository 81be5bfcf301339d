"""Writing a report into a folder that may hold other people's files."""

import os
from collections.abc import Mapping
from pathlib import Path

from bugmatrix.decoding import decode
from bugmatrix.errors import BadInput, explain
from bugmatrix.storage import write_atomically

# The files that earlier reports wrote. No other is ever replaced or removed.
_MANIFEST = ".bugmatrix-report"
_CHANGING = ("cases/*.html", "parts/*.js")  # Their names differ from report to report.
_ANOTHER = "Give another folder with --out"


def publish(folder: Path, files: Mapping[str, str], *, replacing: bool) -> None:
    """Write the files. With `replacing`, also remove the pages and the parts that have gone."""
    manifest = folder / _MANIFEST
    try:
        own = set(decode(manifest.read_bytes()).split()) if manifest.is_file() else set()
        for name in files:
            if os.path.lexists(folder / name) and (name not in own or (folder / name).is_symlink()):
                hint = f"{_ANOTHER}, or move that file away."
                raise BadInput("exists, and no report wrote it", hint, folder / name)
        # The manifest comes first, so that an interrupted report doesn't block the next one.
        _write_manifest(manifest, own | files.keys())
        for parent in {(folder / name).parent for name in files}:
            parent.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
        found = (path for pattern in _CHANGING if replacing for path in folder.glob(pattern))
        gone = own.intersection(path.relative_to(folder).as_posix() for path in found) - set(files)
        for name in gone:
            (folder / name).unlink(missing_ok=True)
        _write_manifest(manifest, (own | files.keys()) - gone)
    except OSError as error:
        cause = f"the report can't be written: {explain(error)}"
        raise BadInput(cause, f"{_ANOTHER}, or make room in this one.", folder) from None


def _write_manifest(manifest: Path, names: set[str]) -> None:
    write_atomically(manifest, "".join(f"{name}\n" for name in sorted(names)).encode())
