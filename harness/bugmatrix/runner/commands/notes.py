"""What the Pythons of a command have noted, through probe/watch.py."""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from bugmatrix.runner.probe_report import Compiled, DeviceMemory, MainError


class Started(Struct, tag_field="note", tag="python"):
    path: str  # of the interpreter, in hexadecimal


class Uncaught(Struct, tag_field="note", tag="uncaught"):
    error: MainError


class SuiteBegan(Struct, tag_field="note", tag="suite"):
    """A runner of tests has begun."""


class TestNote(Struct, tag_field="note", tag="test"):
    id: str
    result: Literal["started", "passed", "failed", "skipped", "rerun"]
    error: MainError | None = None


CommandNote = Started | Uncaught | SuiteBegan | TestNote | Compiled | DeviceMemory
_decoder = msgspec.json.Decoder(CommandNote)


def read_notes(path: Path) -> tuple[list[CommandNote], float]:
    """Return the notes, and the Unix time of the last."""
    if not path.exists():
        return [], 0
    notes = []
    for line in path.read_bytes().splitlines():
        with contextlib.suppress(msgspec.DecodeError):  # Its writer was killed in mid-write.
            notes.append(_decoder.decode(line))
    return notes, path.stat().st_mtime
