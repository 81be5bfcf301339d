"""The mark of a file whose content has been checked. Any write takes it off.

It is the fraction of a second in the time of modification. So it holds for every hard link to the
file, and Python, which compares whole seconds, still accepts the file's bytecode.
"""

import os

_SECOND, _FRACTION = 10**9, 271_828_000


def is_stamped(status: os.stat_result) -> bool:
    return status.st_mtime_ns % _SECOND == _FRACTION


def stamp(path: str, status: os.stat_result) -> None:
    whole = status.st_mtime_ns - status.st_mtime_ns % _SECOND
    os.utime(path, ns=(status.st_atime_ns, whole + _FRACTION))
