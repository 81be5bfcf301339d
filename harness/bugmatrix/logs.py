"""What uv and the cases print: sent to the `bugmatrix` logger, and kept in a file in the cache."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from bugmatrix import cache

_FILES_KEPT = 20

_logger = logging.getLogger("bugmatrix")
_path: ContextVar[Path | None] = ContextVar("log file", default=None)


def write(heading: str, text: str) -> None:
    """Log some output at the level DEBUG. The log file gets it whatever the logger's level is."""
    _logger.debug("%s\n%s", heading, text.rstrip())
    with (
        contextlib.suppress(OSError),  # A verdict is worth more than its log.
        path().open("a", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.write(f"==== {heading}\n{text.rstrip()}\n")


def path() -> Path:
    """Return the log file of the current call, or the null device if it has none."""
    return _path.get() or Path(os.devnull)


@contextlib.contextmanager
def to_file(file: Path | None = None) -> Iterator[Path]:
    """Keep the log of this block in a file: by default the outer block's, or else a new one."""
    token = _path.set(file or _path.get() or _new_file())
    try:
        yield path()
    finally:
        _path.reset(token)


def _new_file() -> Path | None:
    """Create an empty log file. A cache that is full or read-only must not stop the run."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    with contextlib.suppress(OSError):
        folder = cache.root() / "logs"
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.glob("*.log"))[:-_FILES_KEPT]:
            old.unlink(missing_ok=True)
            old.with_suffix(".svg").unlink(missing_ok=True)  # the plot of a bisection
        (folder / name).touch()
        return folder / name
    return None
