"""Credentials and extra indexes, as uv and pip take them."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest
from uv import find_uv_bin

REPRODUCES = {"1.1": "reproduces"}
PRIVATE = ("acme", "3.0", "2024-01-15", "raise ValueError('bad axis')")


def guard(registry, status=401, starts=("/simple/", "/files/"), password="p@ss/word"):
    """Refuse whoever doesn't have the password, and return the headers that were sent."""
    wanted, sent = "Basic " + base64.b64encode(f"ada:{password}".encode()).decode(), set()

    def meddle(request):
        sent.add(request.headers["Authorization"])
        if (
            refused := request.path.startswith(starts)
            and request.headers["Authorization"] != wanted
        ):
            request.send_error(status)
        return refused

    registry.meddle = meddle
    return sent


@pytest.mark.parametrize("way", ["uv.toml", "variable", "url", "netrc", "keyring", "uv auth"])
def test_credentials_apply_with_a_lock_and_without(user, registry, configure, tmp_path, way):
    guard(registry)
    url = user.variables.pop("UV_DEFAULT_INDEX")
    own = {"UV_INDEX_MY_CORP_USERNAME": "ada", "UV_INDEX_MY_CORP_PASSWORD": "p@ss/word"}
    if way == "uv.toml":
        configure(way, f'[[index]]\nname = "my-corp"\nurl = "{url}"\ndefault = true')
    elif way == "variable":
        own["UV_DEFAULT_INDEX"] = f"my.corp={url}"
    elif way == "url":
        own = {"PIP_INDEX_URL": url.replace("//", "//ada:p%40ss%2Fword@")}
    elif way == "netrc":
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login ada password p@ss/word\n")
        own = {"UV_DEFAULT_INDEX": url, "NETRC": str(tmp_path / "netrc")}
    elif way == "keyring":
        (tmp_path / "keyring").write_text('#!/bin/sh\n[ "$3" = ada ] && echo p@ss/word\n')
        (tmp_path / "keyring").chmod(0o755)
        configure("uv.toml", 'keyring-provider = "subprocess"')
        own = {"UV_DEFAULT_INDEX": url.replace("//", "//ada@")}
        own["PATH"] = f"{tmp_path}:{user.variables['PATH']}"
    else:
        own = {"UV_DEFAULT_INDEX": url}
        login = [find_uv_bin(), "auth", "login", url, "--username=ada", "--password=p@ss/word"]
        subprocess.run(login, env=user.variables, check=True, capture_output=True)
    printed = user.run("run", "--record", **own)
    assert "1 reproduces" in printed
    written = [*user.root.rglob("*.json"), *user.cache.glob("logs/*")]
    assert not any(
        "ss/word" in t or "ss%2F" in t for t in (printed, *(f.read_text() for f in written))
    )
    shutil.rmtree(user.cache)
    assert user.verdicts(**own) == REPRODUCES


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_is_named_by_its_status(user, registry, status):
    for is_locked in (False, True):
        for start in ("/simple/widget", "/simple/gear", "/files/gear", "/conda/"):
            guard(registry, status, start)
            shutil.rmtree(user.cache, ignore_errors=True)
            (cell,) = user.json("run", status=3)["cells"]
            assert str(status) in cell["reason"].replace(registry.url, ""), (is_locked, start)
        guard(registry, starts=())
        user.run("envs", "lock")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("variables", "UV_INDEX=corp={}"),
        ("uv.toml", '[[index]]\nname = "corp"\nurl = "{}"'),
        ("variables", "PIP_EXTRA_INDEX_URL={}"),
    ],
)
def test_an_extra_index_gives_its_own_packages(
    user, registry, other_registry, configure, kind, text
):
    extra, sent_to_main = other_registry([(*PRIVATE, ["gear"])]), guard(registry, starts=())
    guard(extra, password="secret")
    configure(kind, text.format(f"{extra.url}/simple/".replace("//", "//ada:secret@")))
    code = "import acme\nacme.spin()"
    user.case(dependencies='["acme"]', matrix='acme = ["3.0"]', code=code)
    for _ in ("resolved", "locked"):
        (cell,) = user.json("run", "--record")["cells"]
        assert (cell["verdict"], cell["packages"]["gear"]) == ("reproduces", "1.0")
        shutil.rmtree(user.cache)
    assert sent_to_main == {None}


def test_uvs_extra_index_comes_first_and_pips_only_fills_gaps(user, other_registry):
    extra = other_registry([("widget", v, "2024-02-01", "return 1") for v in ("1.1", "1.1.1")])
    url, pin = f"{extra.url}/simple/", ("--with", "widget==1.1.1")
    assert user.verdicts(UV_EXTRA_INDEX_URL=url) == {"1.1": "unaffected"}
    assert user.verdicts(PIP_EXTRA_INDEX_URL=url) == REPRODUCES
    assert user.verdicts(*pin, PIP_EXTRA_INDEX_URL=url) == {"1.1.1": "unaffected"}


def test_an_extra_index_of_pips_that_is_down_is_passed_over_aloud(user):
    printed = " ".join(user.run("run", PIP_EXTRA_INDEX_URL="http://127.0.0.1:1/simple").split())
    assert "1 reproduces" in printed
    assert "passing over an extra index" in printed


def test_an_explicit_index_is_not_asked(user, other_registry, configure):
    extra = other_registry([])
    configure("uv.toml", f'[[index]]\nname = "x"\nurl = "{extra.url}/simple"\nexplicit = true')
    assert (user.verdicts(), extra.requests) == (REPRODUCES, [])


def test_settings_of_the_wrong_type_are_named(user, configure):
    configure("uv.toml", "index = 3")
    assert "uv.toml: uv's settings can't be read" in user.run("run", status=2)


def test_an_index_that_lists_only_md5_can_be_locked(user, registry):
    page, content = json.loads(registry.pages["/simple/gear/"]), {}
    for file in page["files"]:
        content[file["filename"]] = registry.pages[file["url"]]
        file["hashes"] = {"md5": hashlib.md5(registry.pages[file["url"]]).hexdigest()}
    registry.pages["/simple/gear/"] = json.dumps(page).encode()
    assert user.verdicts("--record") == REPRODUCES
    (lock,) = user.root.glob("environments/locks/*/*.json")
    assert hashlib.sha256(content["gear-1.5-py3-none-any.whl"]).hexdigest() in lock.read_text()
