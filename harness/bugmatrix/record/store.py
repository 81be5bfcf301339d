"""Records on disk."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from bugmatrix import project
from bugmatrix.case.model import Case
from bugmatrix.decoding import decode
from bugmatrix.errors import BadInput
from bugmatrix.record.model import FORMAT, Record
from bugmatrix.storage import decode_versioned, locked, real_path, write_atomically

SUFFIX = ".results.json"


def record_path(case: Case) -> Path:
    """Return the place of a case's record: beside the case, unless only a link to it has one."""
    own = case.path.with_suffix(SUFFIX)
    return own if os.path.lexists(own) else next(iter(records_of_links(case)), own)


def records_of_links(case: Case) -> list[Path]:
    """Return the records that lie beside the symbolic links to a case."""
    beside = [link.with_suffix(SUFFIX) for link in project.links_to(case.path)]
    return [path for path in beside if path.is_file()]


def record_lock(case: Case) -> AbstractContextManager[None]:
    """Return the lock that a writer of a case or its record holds."""
    return locked(real_path(record_path(case)).parent)


def read_record(case: Case) -> Record:
    """Return a case's record, or an empty one where it has none."""
    if case.tree:
        return Record(format=FORMAT, cells=())
    path = record_path(case)
    hint = "Restore it from version control, or delete it and run the case with --record."
    try:
        content = path.read_bytes()
        return decode_versioned(path, decode(content, "strict").encode(), Record, FORMAT, "record")
    except FileNotFoundError:
        return Record(format=FORMAT, cells=())
    except OSError as error:
        raise BadInput(f"the record can't be read: {error.strerror}", hint, path) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        before, marker, _ = (b"\n" + content).partition(b"\n<<<<<<<")
        if marker:
            hint = "Take either side whole, and run the case with --record."
            line = before.count(b"\n") + 1
            raise BadInput("the record has a merge conflict", hint, path, line) from None
        raise BadInput(f"the record is damaged: {error}", hint, path) from None


def update_record(case: Case, change: Callable[[Record], Record]) -> bool:
    """Change a record under its lock, so that two runs lose nothing. Say whether it changed."""
    with record_lock(case):
        old = read_record(case)
        new = change(old)
        if new != old:
            content = msgspec.json.format(msgspec.json.encode(new), indent=1)
            write_atomically(real_path(record_path(case)), content + b"\n")
    return new != old
