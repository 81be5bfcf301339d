"""The layout of the cache, and the limits that the user can set."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import platformdirs

from bugmatrix.errors import BadInput

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}

F = TypeVar("F", bound=Callable[..., object])
_memos: list[Callable[[], None]] = []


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


def per_call(function: F) -> F:
    """Memoize a function until the next call of the Python API begins.

    Use it where the answer depends on the index, the user's files or the variables, any of which
    may change during the life of a notebook.
    """
    memoized = functools.cache(function)
    _memos.append(memoized.cache_clear)
    return cast(F, memoized)


def clear_memos() -> None:
    for clear in _memos:
        clear()
