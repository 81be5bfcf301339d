"""The processes and temporary files of a command, none of which outlasts it."""

import atexit
import contextlib
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from bugmatrix.errors import Unavailable

# It leads the process group of all the others, and its input ends when we do, even by `kill -9`.
# If it isn't told that all is over, probes get a second in which to kill their cases.
_GUARD = """
trap '' HUP INT TERM
read -r _ || { kill -s TERM 0; sleep 1; }
rm -rf -- "$1" || { chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }
kill -s KILL 0
"""

_starting = threading.Lock()
_guards: list[tuple[subprocess.Popen[bytes], Path]] = []
_group: "ContextVar[Group | None]" = ContextVar("group of processes", default=None)


class Group:
    """The processes of one call's worker threads, which end without touching another call's."""

    def __init__(self) -> None:
        self.processes: weakref.WeakSet[subprocess.Popen[Any]] = weakref.WeakSet()
        self.has_ended = False

    def join(self) -> None:
        """Make the processes that the current context starts a part of this group."""
        _group.set(self)

    def end(self) -> None:
        """End the processes that run, and refuse to start any more."""
        with _starting:
            self.has_ended = True
            for process in list(self.processes):
                process.terminate()


def _guard() -> tuple[subprocess.Popen[bytes], Path]:
    if not _guards or _guards[-1][0].poll() is not None:
        folder = Path(tempfile.mkdtemp(prefix="bugmatrix-")).resolve()
        guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "bugmatrix", folder],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        atexit.register(guard.communicate, b"\n")
        _guards.append((guard, folder))
    return _guards[-1]


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Yield an empty folder, which is deleted even if this process is killed."""
    parent = own_folder()
    with tempfile.TemporaryDirectory(prefix="", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def own_folder() -> Path:
    """Return a folder that lasts as long as this process."""
    with _starting:
        return _guard()[1]


def check_running() -> None:
    """Raise if the current thread works for a call that has ended."""
    if (group := _group.get()) and group.has_ended:
        raise Unavailable("the run is ending")


def start(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[Any]:
    with _starting:
        check_running()
        process = subprocess.Popen(command, process_group=_guard()[0].pid, **options)
        if group := _group.get():
            group.processes.add(process)
    return process


def finish(command: Sequence[str | Path], **options: Any) -> subprocess.CompletedProcess[bytes]:
    """Run a command to its end, with no input, and keep what it prints."""
    pipe = subprocess.PIPE
    with start(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, **options) as process:
        try:
            printed = process.communicate()
        except BaseException:
            process.kill()
            raise
    return subprocess.CompletedProcess(command, process.returncode, *printed)
