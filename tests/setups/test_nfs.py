"""Linux's NFS client makes flock on a file a lock of its bytes, owned by the open file."""

import fcntl
import os
import stat
import struct

import pytest

import bugmatrix
from bugmatrix.portable.locks import locked


@pytest.fixture(autouse=True)
def nfs(monkeypatch):
    def flock(descriptor, operation, real=fcntl.flock):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            return real(descriptor, operation)
        kind = fcntl.F_WRLCK if operation & fcntl.LOCK_EX else fcntl.F_RDLCK
        command = fcntl.F_OFD_SETLK if operation & fcntl.LOCK_NB else fcntl.F_OFD_SETLKW
        return fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, 0, 0, 0, 0))

    monkeypatch.setattr(fcntl, "flock", flock)


def test_a_run_builds_records_and_prunes(inside):
    inside.case()
    assert [cell.verdict for cell in bugmatrix.run(record=True).cells] == ["reproduces"]
    assert bugmatrix.prune_envs(all=True).removed == ["widget 1.1"]


def test_a_reader_of_the_cache_keeps_its_writers_out(tmp_path, monkeypatch):
    def read_only(path, flags, *mode, real=os.open):
        if flags & os.O_RDWR:
            raise OSError(30, "Read-only file system")
        return real(path, flags, *mode)

    (mutex := tmp_path / "mutex").touch()
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", read_only)
        with locked(tmp_path / "never made"), locked(mutex):
            patch.undo()
            with pytest.raises(BlockingIOError), locked(mutex, wait=False):
                pass
