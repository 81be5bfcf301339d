import os

import pytest

from bugmatrix import cache
from bugmatrix.environment.tools.index import index_url


@pytest.fixture
def find(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def find():
        cache.clear_memos()
        return index_url()

    return find


def test_uv_comes_before_pip_and_variables_before_files(find, tmp_path, monkeypatch):
    (tmp_path / "pip").mkdir()
    (tmp_path / "pip" / "pip.conf").write_text("[global]\nindex-url = http://localhost/a%20\n")
    assert find() == "http://localhost/a%20"
    monkeypatch.setenv("PIP_INDEX_URL", "http://localhost/b")
    assert find() == "http://localhost/b"
    (tmp_path / "uv.toml").write_text('[[index]]\nurl = "http://localhost/c"\ndefault = true\n')
    assert find() == "http://localhost/c"
    monkeypatch.setenv("UV_DEFAULT_INDEX", "mirror=http://localhost/d")
    assert find() == "http://localhost/d"
