import os
import sys

import pytest

from bugmatrix.environment.integrity.watcher import FileWatcher


@pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
def test_a_write_through_another_link_is_a_change_and_a_read_is_none(tmp_path):
    path, link = tmp_path / "module.py", tmp_path / "link.py"
    path.write_text("old")
    os.link(path, link)
    watcher, paths = FileWatcher(), {path.stat().st_ino: str(path)}
    assert watcher.changed()
    assert watcher.watch(paths)
    assert not watcher.watch(paths)
    path.read_text()
    assert not watcher.changed()
    link.write_text("new")
    assert watcher.changed()
    assert not watcher.changed()
    watcher.close()


def test_what_cannot_be_watched_has_always_changed(tmp_path):
    watcher = FileWatcher()
    assert not watcher.watch({1: str(tmp_path / "missing.py")})
    assert watcher.changed()
    assert watcher.changed()
