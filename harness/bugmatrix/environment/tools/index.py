"""Finding the package index: uv's settings first, then pip's."""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from bugmatrix import cache
from bugmatrix.decoding import decode
from bugmatrix.errors import BadInput

_HINT = "Mend it, or set UV_DEFAULT_INDEX so that it isn't read."


@cache.per_call
def index_url() -> str:
    """Return the configured index, or "" where the tools' own default holds."""
    url = next(filter(None, _from_uv()), None) or _from_pip("index-url") or ""
    # uv lets an index be named, as in "mirror=https://...".
    url = re.sub(r"^[\w.-]+=", "", url.strip())
    return Path(url).expanduser().resolve().as_uri() if url and "://" not in url else url


@cache.per_call
def certificates() -> str | None:
    return os.environ.get("SSL_CERT_FILE") or _from_pip("cert")


def without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "****@", text)


def _from_uv() -> Iterator[str | None]:
    yield os.environ.get("UV_DEFAULT_INDEX")
    yield os.environ.get("UV_INDEX_URL")
    for settings in _uv_settings():
        for table in (settings.get("pip", {}), settings):
            yield from (item.get("url") for item in table.get("index", []) if item.get("default"))
            yield table.get("index-url")


def _uv_settings() -> Iterator[dict[str, Any]]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield _toml(Path(chosen))
        return
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true"):
        return
    for folder in (Path.cwd(), *Path.cwd().parents):
        pyproject = folder / "pyproject.toml"
        if settings := _toml(folder / "uv.toml") or _toml(pyproject).get("tool", {}).get("uv"):
            yield settings
            break
    for folder in (_user_config(), *_system_config(), Path("/etc")):
        yield _toml(folder / "uv" / "uv.toml")


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(path.read_bytes(), "strict"))
    except OSError:
        return {}
    except ValueError as error:
        raise BadInput(f"not valid TOML: {error}", _HINT, path) from None


def _from_pip(key: str) -> str | None:
    if value := os.environ.get("PIP_" + key.upper().replace("-", "_")):
        return value
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return None
    system = [*(folder / "pip" for folder in _system_config()), Path("/etc")]
    user = [Path.home() / ".pip", _user_config() / "pip", platformdirs.user_config_path("pip")]
    # As in pip, a file that is chosen takes the place of the user's, and later files win.
    folders = [*system, *([] if os.path.isfile(chosen) else user), Path(sys.prefix)]
    parser = configparser.RawConfigParser()
    for path in [*(folder / "pip.conf" for folder in folders), Path(chosen)]:
        try:
            parser.read_file(decode(path.read_bytes(), "strict").splitlines())
        except OSError:
            continue
        except (configparser.Error, UnicodeError):
            raise BadInput("pip's settings can't be read", _HINT, path) from None
    for section in ("install", "global"):
        for spelling in (key, key.replace("-", "_")):
            if parser.has_option(section, spelling):
                return parser.get(section, spelling)
    return None


def _user_config() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _system_config() -> list[Path]:
    return [Path(folder) for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
