"""The policy for an index that gives no upload times, on which no era can be told."""

import os
from collections.abc import Collection

from msgspec.structs import replace

from bugmatrix.environment.lock import Lock
from bugmatrix.errors import BadInput, Unavailable

VARIABLE = "BUGMATRIX_ALLOW_UNDATED"


def is_allowed() -> bool:
    text = os.environ.get(VARIABLE, "")
    if text not in ("", "0", "1"):
        raise BadInput(f"{VARIABLE} is neither 0 nor 1", f"Write {VARIABLE}=1, or unset it.")
    return text == "1"


def check(names: Collection[str]) -> None:
    """Raise Unavailable for packages with no upload times, unless the user has allowed them."""
    if names and not is_allowed():
        raise Unavailable(
            f"{_lack(names)}, so the packages of the time can't be chosen. Use an index that "
            f"gives them, or set {VARIABLE}=1 to take today's packages, with no record"
        )


def mark(lock: Lock, names: Collection[str]) -> Lock:
    """Return the lock with a note, which each result repeats, if some packages had no date."""
    if not names:
        return lock
    note = f"{_lack(names)}, so packages may be today's, not those of the time ({VARIABLE})"
    return replace(lock, undated=True, notes=(*lock.notes, note))


def _lack(names: Collection[str]) -> str:
    first, more = sorted(names)[:3], len(names) - 3
    listed = ", ".join(first) + (f" and {more} more" if more > 0 else "")
    return f"the index gives no upload times for {listed}"
