"""Find the versions of packages in a text, in any of the forms in which people list them."""

import contextlib
import re

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix import libraries
from bugmatrix.case.model import Pins

_NAME = r"(?P<name>[A-Za-z][\w.-]{0,60})"
_VERSION = (
    r"v?(?P<version>\d{1,6}(?:\.\d{1,9}){1,3}(?:\.?(?:a|b|rc|post|dev)\d{1,12}){0,2})(?!\.?\d)"
)
_LEAD = r"(?m)^[ \t#*|`-]{0,12}"
_EXTRAS = r"(?:\[[\w, -]{1,60}\])?"


def _forms() -> list[str]:
    """Return the patterns of a name and its version, the most trustworthy first."""
    library = f"(?P<name>{libraries.name_pattern()}|python)"
    return [
        rf"{_LEAD}{_NAME}{_EXTRAS} {{0,3}}={{1,3}} {{0,3}}{_VERSION}",  # pip freeze
        rf"{_LEAD}{_NAME}:?[ \t|]{{1,80}}{_VERSION}",  # pip list, conda list, jax's own summary
        rf"(?m)^Name: {_NAME}\nVersion: {_VERSION}",  # pip show
        rf"(?i)(?<![\w./-]){library}{_EXTRAS}(?:\.__version__| version)?(?: ?\([^)\n]{{0,60}}\))?"
        rf"(?: is|[:=*`'\"\s-]){{1,12}}{_VERSION}",
        rf"(?i)[/\\]{library}-{_VERSION}[-.\w]{{0,40}}[/\\]",  # an egg, or a store of packages
        r"(?i)[/\\](?P<name>python)(?P<version>3\.\d\d?)[/\\]",
        r"(?i)[/\\](?P<name>python)(?P<version>3\d\d?)[/\\]",
    ]


def versions_in(text: str) -> Pins:
    """Return each package's first version, in the most trustworthy form that has one."""
    found: Pins = {}
    for each in (each for form in _forms() for each in re.finditer(form, text)):
        name, version = libraries.canonical(canonicalize_name(each["name"])), each["version"]
        with contextlib.suppress(InvalidVersion):
            found.setdefault(name, str(Version(version if "." in version else f"3.{version[1:]}")))
    return libraries.with_builds(found)


def unpinned_in(text: str) -> list[str]:
    """Return the packages that a requirements file names without an exact version."""
    names = re.findall(rf"(?m)^{_NAME}{_EXTRAS} *(?:$|[<>~!@;]|==[\d.]*\*)", text)
    return list(dict.fromkeys(map(canonicalize_name, names)))
