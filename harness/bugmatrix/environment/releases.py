"""Which releases a package has on the index, when each came out, and which Pythons it suits."""

import contextlib
import datetime
import functools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from bugmatrix.environment.index import certificates, index_url, without_secrets
from bugmatrix.errors import Unavailable

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

_TIMEOUT = (10, 30)
_unreachable: dict[str, str] = {}


@dataclass(frozen=True)
class Release:
    version: Version
    files: tuple[str, ...]
    date: datetime.datetime | None = None  # not every index gives one
    requires_python: str = ""
    yanked: bool = False

    def admits(self, python: str) -> bool:
        """Whether the release's own metadata allows a Python, given as "3.9" or in full."""
        full = python if python.count(".") > 1 else f"{python}.99"
        try:
            return SpecifierSet(self.requires_python).contains(full)
        except InvalidSpecifier:
            return True

    def has_file_for(self, python: str) -> bool:
        """A source archive counts only where no wheel is compiled, since we compile nothing."""
        offered: set[tags.Tag] = set()
        for name in self.files:
            with contextlib.suppress(InvalidWheelFilename):
                offered |= parse_wheel_filename(name)[3]
        has_source = any(not name.endswith(".whl") for name in self.files)
        is_pure = all(tag.platform == "any" for tag in offered)
        return bool(offered & _tags(python)) or (has_source and is_pure)


@functools.cache
def _tags(python: str) -> frozenset[tags.Tag]:
    version = Version(python).release[:2]
    name = f"cp{version[0]}{version[1]}"
    compiled = tags.cpython_tags(version, [name, f"{name}m"])
    return frozenset([*compiled, *tags.compatible_tags(version, name)])


@functools.cache
def releases(name: str) -> dict[Version, Release]:
    """Oldest first; empty for a package that the index doesn't have."""
    grouped: dict[Version, list[DistributionPackage]] = defaultdict(list)
    for file in _files(name):
        if file.package_type in ("wheel", "sdist"):
            with contextlib.suppress(InvalidVersion):
                grouped[Version(file.version or "")].append(file)
    return {
        version: Release(
            version,
            tuple(file.filename for file in files),
            min((file.upload_time for file in files if file.upload_time), default=None),
            files[0].requires_python or "",
            all(file.is_yanked for file in files),
        )
        for version, files in sorted(grouped.items())
    }


def _files(name: str) -> "list[DistributionPackage]":
    # Imported late: they take a quarter of a second, and a cached run needs neither.
    import pypi_simple
    import requests

    url = index_url() or pypi_simple.PYPI_SIMPLE_ENDPOINT
    if url in _unreachable:
        raise Unavailable(_unreachable[url])
    if url.startswith("file:"):
        page = Path(unquote(urlsplit(url).path), name, "index.html")
        html = page.read_bytes() if page.is_file() else b""
        return pypi_simple.ProjectPage.from_html(name, html, page.as_uri()).packages
    retries = requests.adapters.Retry(2, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503))
    try:
        with requests.Session() as session:
            session.verify = certificates() or True
            session.mount(
                url.partition(":")[0] + "://", requests.adapters.HTTPAdapter(max_retries=retries)
            )
            client = pypi_simple.PyPISimple(url, session=session)
            return client.get_project_page(name, timeout=_TIMEOUT).packages
    except pypi_simple.NoSuchProjectError:
        return []
    except (OSError, ValueError, pypi_simple.UnsupportedRepoVersionError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        reason = f"the package index {without_secrets(url)} can't be read ({cause})"
        if isinstance(error, requests.ConnectionError | requests.Timeout):
            _unreachable[url] = reason  # Otherwise every package would wait out its own time-outs.
        raise Unavailable(reason) from None
