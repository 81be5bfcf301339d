import os

import pytest

from registry import Registry

_SETTINGS = ("SSL_CERT_", "PIP_", "REQUESTS_CA_", "CURL_CA_", "UV_INDEX", "UV_EXTRA", "NETRC")


@pytest.fixture
def user(workspace, tmp_path):
    """A workspace with one case, whose user has set nothing for pip or uv but the index."""
    (home := tmp_path / "home").mkdir()
    kept = {
        name: value
        for name, value in workspace.variables.items()
        if not name.startswith(_SETTINGS) and not name.upper().endswith("_PROXY")
    }
    places = ("HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME")
    workspace.variables = kept | dict.fromkeys(places, str(home)) | {"PIP_CONFIG_FILE": os.devnull}
    workspace.case()
    return workspace


@pytest.fixture
def configure(user, tmp_path):
    """Writes uv.toml or pip.conf, or else returns the variables that a text has."""

    def configure(kind, text):
        if kind == "variables":
            user.variables |= dict(line.split("=", 1) for line in text.splitlines())
        elif kind == "uv.toml":
            (user.root / kind).write_text(text)
        else:
            (tmp_path / kind).write_text(f"[global]\n{text}\n")
            user.variables["PIP_CONFIG_FILE"] = str(tmp_path / kind)

    return configure


@pytest.fixture
def other_registry():
    made = []

    def make(*arguments, **options):
        made.append(Registry(*arguments, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()
