"""The standard streams of the command, which may be closed, or lose their reader at any time."""

import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class Streams:
    """Replace the standard streams with ones on which a write never raises.

    The first failure is kept in `error`, so that a command can finish what it has to save.
    """

    def __init__(self) -> None:
        self.error: OSError | None = None
        self.on_error: Callable[[], object] | None = None
        sys.stdin = sys.stdin or _null("r")
        sys.stdout = self._guarded(sys.stdout or _null("w"))
        sys.stderr = self._guarded(sys.stderr or _null("w"))

    def flush(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()

    def _guarded(self, stream: TextIO) -> TextIO:
        buffer = io.BufferedWriter(_Outlet(stream.fileno(), self._failed))
        return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)

    def _failed(self, error: OSError) -> None:
        if self.error is None:
            self.error = error
            if self.on_error:
                self.on_error()


class _Outlet(io.FileIO):
    def __init__(self, descriptor: int, failed: Callable[[OSError], None]) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._failed = failed

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self._failed(error)
            return memoryview(data).nbytes


def _null(mode: str) -> TextIO:
    """Open the null device on the lowest free descriptor, which is that of the closed stream."""
    descriptor = os.open(os.devnull, os.O_RDWR)
    os.set_inheritable(descriptor, True)
    return io.TextIOWrapper(io.FileIO(descriptor, mode, closefd=False), "utf-8")
