"""Certificates, proxies and slow lines, against servers on loopback. Each run uses all three
clients: requests lists the releases, uv resolves and installs, and rattler gets the Python."""

import ssl
import time

import pytest
import trustme

REPRODUCES = {"1.1": "reproduces"}


@pytest.fixture
def company(user, other_registry, tmp_path):
    """Moves the index and the channel behind a company's own authority, and gives its file."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    url = other_registry(tls=context).url
    user.variables |= {
        "UV_DEFAULT_INDEX": f"{url}/simple/",
        "BUGMATRIX_CONDA_CHANNEL": f"{url}/conda",
    }
    (folder := tmp_path / "authorities").mkdir()
    authority.cert_pem.write_to_path(folder / "company.pem")
    return folder / "company.pem"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("pip.conf", "cert = {file}"),
        ("variables", "REQUESTS_CA_BUNDLE={file}"),
        ("variables", "SSL_CERT_DIR={folder}\nUV_SYSTEM_CERTS=1"),
        ("uv.toml", 'allow-insecure-host = ["127.0.0.1"]'),
        ("pip.conf", "trusted-host = 127.0.0.1"),
    ],
)
def test_what_one_tool_is_told_to_trust_all_trust(user, company, configure, kind, text):
    configure(kind, text.format(file=company, folder=company.parent))
    done = user.finish("run", "--json")
    assert '"verdict": "reproduces"' in done.stdout, done.stdout
    assert "Warning" not in done.stderr


def test_an_unknown_authority_is_refused_with_the_way_out(user, company, configure):
    configure("pip.conf", "trusted-host = elsewhere.invalid")
    (cell,) = user.json("run", status=3)["cells"]
    assert "not trusted; name its authority in SSL_CERT_FILE" in cell["reason"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [("pip.conf", "proxy = {}"), ("uv.toml", 'http-proxy = "{}"'), ("variables", "http_proxy={}")],
)
def test_a_proxy_carries_everything(user, registry, configure, kind, text):
    closed = "http://127.0.0.1:1"
    user.variables |= {
        "UV_DEFAULT_INDEX": f"{closed}/simple/",
        "BUGMATRIX_CONDA_CHANNEL": f"{closed}/conda",
    }
    configure(kind, text.format(registry.url))
    assert user.verdicts() == REPRODUCES


def test_a_host_that_is_exempt_from_the_proxy_is_asked_directly(user, configure):
    configure("uv.toml", 'http-proxy = "http://127.0.0.1:1"\nno-proxy = ["127.0.0.1"]')
    assert user.verdicts() == REPRODUCES


def trickling(registry, endings, pause, pieces):
    def meddle(request):
        page = registry.pages.get(request.path)
        if not (page and request.command == "GET" and request.path.endswith(endings)):
            return False
        request.answer(page, sent=0)
        step = len(page) // pieces + 1
        for start in range(0, len(page), step):
            time.sleep(pause)
            request.wfile.write(page[start : start + step])
        return True

    registry.meddle = meddle


def test_a_download_that_flows_may_take_longer_than_the_time_out(user, registry):
    slow = (".tar.bz2", "-64/repodata.json", "widget-1.1-py3-none-any.whl")
    trickling(registry, slow, pause=0.1, pieces=45)
    assert user.verdicts(UV_HTTP_TIMEOUT="2") == REPRODUCES


def test_a_download_that_stalls_is_given_up(user, registry):
    trickling(registry, (".tar.bz2",), pause=60, pieces=1)
    (cell,) = user.json("run", status=3, UV_HTTP_TIMEOUT="1")["cells"]
    assert "nothing has arrived for 1 s" in cell["reason"]
