"""Listening inside each Python that a user's command starts: to its last error, and to its tests.

Every such process imports this at its start, so it imports next to nothing itself.
"""

import atexit
import os
import sys

from . import hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A Python that a test starts is a part of that test, and its errors are not the command's.
_IN_SUITE = "BUGMATRIX_IN_SUITE"
_NOTES = os.environ["BUGMATRIX_NOTES"]
_LONGEST_MESSAGE = 20000
is_listening = _IN_SUITE not in os.environ
_append, _open, _close = os.write, os.open, os.close  # A test may patch them.


def _start() -> None:
    # The command may have replaced PYTHONPATH, and with it the commit that is being tried.
    first = os.environ.get("BUGMATRIX_IMPORT_FIRST", "").split(os.pathsep)
    sys.path[:0] = [each for each in first if each and each not in sys.path]
    if is_listening:
        _append_line('{"note": "python", "path": "%s"}' % os.fsencode(sys.executable).hex())
        atexit.register(_note_last_error)
        hooks.after_import("unittest.runner", _watch_unittest)
    if os.environ.get("BUGMATRIX_GAUGE") in ("compile-time", "memory"):
        _watch_costs(os.environ["BUGMATRIX_GAUGE"])


def note(kind: str, **fields: object) -> None:
    import json

    _append_line(json.dumps(dict(fields, note=kind)))


def _append_line(line: str) -> None:
    file = _open(_NOTES, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    _append(file, line.encode() + b"\n")
    _close(file)


def described(error: BaseException) -> "dict[str, object]":
    from . import errors

    found = errors.describe(error)
    return dict(found, message=found["message"][:_LONGEST_MESSAGE], note="error")


def begin_suite() -> bool:
    """Note that a runner begins, and return False if a test of another has started it."""
    if _IN_SUITE in os.environ:
        return False
    os.environ[_IN_SUITE] = "1"
    note("suite")
    return True


def end_suite() -> None:
    os.environ.pop(_IN_SUITE, None)
    vars(sys).pop("last_value", None)  # pytest keeps a test's error there, for debuggers.


def _note_last_error() -> None:
    error = getattr(sys, "last_value", None)
    if error is not None:
        note("uncaught", error=described(error))


def _watch_unittest(runner: "Any") -> None:
    from . import unittest_results

    unittest_results.watch(runner.TextTestRunner)


def _watch_costs(gauge: str) -> None:
    from . import library_costs

    if gauge == "compile-time":
        library_costs.note_compiles(note)
        return
    # Registered after the library's own, so that it runs before they close the devices.
    for name in ("jax", "tensorflow"):
        hooks.after_import(name, lambda _: atexit.register(library_costs.note_device_memory, note))


_start()
