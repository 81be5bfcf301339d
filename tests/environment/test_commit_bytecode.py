"""Commits share the bytecode of the files that they have in common, and of no other."""

import platform
import subprocess
import sys

import pytest

from bugmatrix.environment.integrity.bytecode import shared_by_content

PRINT = "import top; print(top.VALUE, top.where.__code__.co_filename)"


@pytest.fixture
def run_commit(tmp_path, monkeypatch):
    monkeypatch.setenv("BUGMATRIX_CACHE", str(tmp_path / "cache"))

    def run(name, value, first=""):
        (folder := tmp_path / name).mkdir()
        (folder / "top.py").write_text(f"VALUE = {value}\ndef where(): pass\n")
        with shared_by_content(folder, platform.python_version()):
            had_bytecode = any(folder.rglob("*.pyc"))
            command = [sys.executable, "-E", "-c", first + PRINT]
            printed = subprocess.check_output(command, cwd=folder, text=True)
        seen, file = printed.split()
        assert file == str(folder / "top.py")
        return int(seen), had_bytecode

    return run


def test_only_an_equal_file_gets_the_bytecode(run_commit):
    assert run_commit("first", 1) == (1, False)
    assert run_commit("same_size", 2) == (2, False)
    assert run_commit("equal", 1) == (1, True)


def test_a_file_that_the_case_rewrote_shares_nothing(run_commit):
    rewrite = "import pathlib; p = pathlib.Path('top.py'); "
    rewrite += "p.write_text(p.read_text().replace('1', '7')); "
    assert run_commit("first", 1, rewrite) == (7, False)
    assert run_commit("second", 1) == (1, False)
