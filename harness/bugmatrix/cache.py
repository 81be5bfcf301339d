"""The layout of the cache, and the limits that the user can set."""

import contextlib
import os
import re
import time
from pathlib import Path

import platformdirs

from bugmatrix.errors import BadInput

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_LOGS_KEPT = 20


def root() -> Path:
    moved = os.environ.get("BUGMATRIX_CACHE")
    return (
        Path(moved).expanduser().resolve() if moved else platformdirs.user_cache_path("bugmatrix")
    )


def mutex(name: str) -> Path:
    return root() / "mutexes" / name


def disk_budget() -> int:
    return _size("BUGMATRIX_DISK_BUDGET", 15 * 10**9)


def memory_limit() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return _size("BUGMATRIX_MEMORY_LIMIT", min(8 * 10**9, memory // 2))


def _size(variable: str, default: int) -> int:
    text = os.environ.get(variable)
    if not text:
        return default
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(i?)b?", text.strip().lower())
    if not match:
        raise BadInput(f"{variable}={text} is not a size", "Write it like 15GB or 500MB.")
    unit = 1024 ** list(_UNITS).index(match[2]) if match[3] else _UNITS[match[2]]
    return int(float(match[1]) * unit)


def new_log() -> Path:
    """An empty log for one run. A cache that is full or read-only must not stop the run."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    with contextlib.suppress(OSError):
        logs = root() / "logs"
        logs.mkdir(parents=True, exist_ok=True)
        for old in sorted(logs.glob("*.log"))[:-_LOGS_KEPT]:
            old.unlink(missing_ok=True)
        (logs / name).touch()
        return logs / name
    return Path(os.devnull)


def append_log(log: Path, heading: str, text: str) -> None:
    try:
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"==== {heading}\n{text.rstrip()}\n")
    except OSError:
        pass  # A verdict is worth more than its log.
