"""Linux's word that nothing has touched some files, which spares looking at them all again.

Each file is watched itself, since a write through another hard link passes its folder by.
"""

import contextlib
import ctypes
import os
from collections.abc import Mapping
from pathlib import Path

# Written, closed after writing, or changed in its attributes; moved, made or deleted.
_EVENTS, _DONT_FOLLOW = 0x2 | 0x8 | 0x4 | 0xC0 | 0x100 | 0x600 | 0x800, 0x02000000
_MOST = Path("/proc/sys/fs/inotify/max_user_watches")
_SHARE = 32  # The user's watches are for editors too.


class FileWatcher:
    """Where it can't be set, it always rings."""

    def __init__(self) -> None:
        self._descriptor: int | None = None
        self._watched: set[int] = set()
        self._has_failed = False

    def changed(self) -> bool:
        """Since it was last asked."""
        changed = self._descriptor is None
        with contextlib.suppress(BlockingIOError):
            while self._descriptor is not None and os.read(self._descriptor, 1 << 16):
                changed = True
        return changed

    def watch(self, paths: Mapping[int, str]) -> bool:
        """They are given by their inodes. True if any is new, and so may have changed unseen."""
        new = paths.keys() - self._watched
        if self._has_failed or not new:
            return False
        try:
            if len(paths) > int(_MOST.read_text()) // _SHARE:
                raise OSError
            libc = ctypes.CDLL(None)
            if self._descriptor is None:
                self._descriptor = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
            for inode in new:
                path = os.fsencode(paths[inode])
                _checked(libc.inotify_add_watch(self._descriptor, path, _EVENTS | _DONT_FOLLOW))
        except OSError:
            self.close()
            self._has_failed = True
            return False
        self._watched = set(paths)
        return True

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None


def _checked(result: int) -> int:
    if result < 0:
        raise OSError
    return result
