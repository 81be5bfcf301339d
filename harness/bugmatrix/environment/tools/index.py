"""Which package indexes to ask, and in which order: uv's settings first, then pip's."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from bugmatrix import cache
from bugmatrix.environment.tools import offline, settings
from bugmatrix.environment.tools.settings import Index

PYPI = "https://pypi.org/simple/"


def index_url() -> str:
    """Return the main index, or "" where it is the tools' own default."""
    return "" if main().url == PYPI else main().url


@cache.per_call
def main() -> Index:
    if folder := offline.folder():
        return Index((folder / offline.INDEX).as_uri(), default=True)
    found = next(_main_of_uv(), None) or _parsed(settings.of_pip("index-url") or PYPI)
    return replace(_absolute(found), default=True, explicit=False, ignore_error_codes=())


@cache.per_call
def preferred() -> list[Index]:
    """Return uv's extra indexes, which come before the main one for a package that they have."""
    variables = [os.environ.get(name, "") for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL")]
    found = [_parsed(text) for text in " ".join(variables).split()]
    for table in settings.uv_tables():
        found += [e for e in table.index if e.format == "simple" and not (e.default or e.explicit)]
        found += map(_parsed, table.extra_index_url)
    return _extras(found)


@cache.per_call
def fallbacks() -> list[Index]:
    """Return pip's extra indexes, which give only the releases that the others lack."""
    # Whoever has told uv of another index has left pip's files behind.
    has_left = any(_main_of_uv()) and not os.environ.get("PIP_EXTRA_INDEX_URL")
    listed = "" if has_left else settings.of_pip("extra-index-url")
    return [each for each in _extras(list(map(_parsed, listed.split()))) if each not in preferred()]


def every() -> list[Index]:
    return [*preferred(), main(), *fallbacks()]


def strategy() -> str:
    """Return uv's `index-strategy`. By default, the first index that has a package is its only."""
    return settings.of_uv("index_strategy") or "first-index"


def identity() -> object:
    """Return what a cached answer of the indexes depends on."""
    extras = [[each.url for each in kind] for kind in (preferred(), fallbacks())]
    return [index_url(), extras, strategy()] if any(extras) else index_url()


def without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "****@", text)


def _main_of_uv() -> Iterator[Index]:
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        if text := os.environ.get(name, "").strip():
            yield _parsed(text)
    for table in settings.uv_tables():
        yield from (each for each in table.index if each.default)
        if table.index_url:
            yield _parsed(table.index_url)


def _parsed(text: str) -> Index:
    """Read a URL, which uv lets the user name, as in "mirror=https://..."."""
    found = re.fullmatch(r"(?s)(?:([\w.-]+)=)?(.*)", text.strip())
    assert found
    return Index(found[2], found[1] or "")


def _absolute(index: Index) -> Index:
    is_path = "://" not in index.url
    return replace(index, url=Path(index.url).expanduser().resolve().as_uri()) if is_path else index


def _extras(found: list[Index]) -> list[Index]:
    """Return each index once. As in uv, the first of a name hides the others."""
    unique: dict[str, Index] = {}
    for index in [] if offline.folder() else map(_absolute, found):
        if index.url.rstrip("/") != main().url.rstrip("/") and index.name != (main().name or None):
            unique.setdefault(index.name or index.url, index)
    return list(unique.values())
