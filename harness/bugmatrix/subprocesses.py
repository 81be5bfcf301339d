"""The processes and temporary files of a command, none of which outlasts it."""

import atexit
import contextlib
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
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

_started: weakref.WeakSet[subprocess.Popen[Any]] = weakref.WeakSet()
_starting = threading.Lock()
_refusing = threading.Event()
_guards: list[tuple[subprocess.Popen[bytes], Path]] = []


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
    """An empty folder."""
    with _starting:
        parent = _guard()[1]
    with tempfile.TemporaryDirectory(prefix="", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def check_running() -> None:
    if _refusing.is_set():
        raise Unavailable("the run is ending")


def start(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[Any]:
    with _starting:
        check_running()
        process = subprocess.Popen(command, process_group=_guard()[0].pid, **options)
        _started.add(process)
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


@contextlib.contextmanager
def ended() -> Iterator[None]:
    """End those that run, and start no other until the block is over."""
    with _starting:
        _refusing.set()
        for process in list(_started):
            process.terminate()
    try:
        yield
    finally:
        _refusing.clear()
