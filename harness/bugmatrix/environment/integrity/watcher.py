"""Watching files with Linux's inotify, which saves a walk over an environment after each cell.

Each file is watched itself, since a write through another hard link bypasses its folder.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_SHARE = 32  # It takes at most this fraction of the user's watches, which editors need too.


class FileWatcher:
    """Watch some files for writes. Without inotify, always report a change."""

    def __init__(self) -> None:
        self._inotify: Any = None
        self._watched: set[int] = set()
        self._has_failed = False

    def changed(self) -> bool:
        """Return whether anything may have been written since the last call."""
        return self._inotify is None or bool(self._inotify.read(timeout=0))

    def watch(self, paths: Mapping[int, str]) -> bool:
        """Watch paths, given by inode. Return whether any is new: it may have changed unseen."""
        new = paths.keys() - self._watched
        if self._has_failed or not new:
            return False
        try:
            if len(paths) > int(_LIMIT.read_text()) // _SHARE:
                raise OSError
            from inotify_simple import INotify, flags, masks

            writes = masks.ALL_EVENTS & ~(flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE)
            self._inotify = self._inotify or INotify()
            for inode in new:
                self._inotify.add_watch(paths[inode], writes | flags.DONT_FOLLOW)
        except (OSError, ImportError):
            self.close()
            self._has_failed = True
            return False
        self._watched = set(paths)
        return True

    def close(self) -> None:
        if self._inotify is not None:
            self._inotify.close()
        self._inotify = None
