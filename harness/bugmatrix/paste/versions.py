"""Find the versions of packages in a text, in any of the forms in which people list them."""

import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix.case.model import Pins

_NAME = r"(?P<name>[A-Za-z][\w.-]{0,60})"
_VERSION = (
    r"v?(?P<version>\d{1,6}(?:\.\d{1,9}){1,3}(?:\.?(?:a|b|rc|post|dev)\d{1,12}){0,2})(?!\.?\d)"
)
_LEAD = r"(?m)^[ \t#*|`-]{0,12}"
_SUBJECT = r"(?P<name>jax|jaxlib|flax|trax|tensorflow|tf|keras|numpy|scipy|python)"
_EXTRAS = r"(?:\[[\w, -]{1,60}\])?"

# The most trustworthy first.
_FORMS = [
    re.compile(pattern)
    for pattern in (
        rf"{_LEAD}{_NAME}{_EXTRAS} {{0,3}}={{1,3}} {{0,3}}{_VERSION}",  # pip freeze
        rf"{_LEAD}{_NAME}:?[ \t|]{{1,80}}{_VERSION}",  # pip list, conda list, jax's own summary
        rf"(?m)^Name: {_NAME}\nVersion: {_VERSION}",  # pip show
        rf"(?i)(?<![\w./-]){_SUBJECT}{_EXTRAS}(?:\.__version__| version)?(?: ?\([^)\n]{{0,60}}\))?"
        rf"(?: is|[:=*`'\"\s-]){{1,12}}{_VERSION}",
        rf"(?i)[/\\]{_SUBJECT}-{_VERSION}[-.\w]{{0,40}}[/\\]",  # an egg, or a store of packages
        r"(?i)[/\\](?P<name>python)(?P<version>3\.\d\d?)[/\\]",
        r"(?i)[/\\](?P<name>python)(?P<version>3\d\d?)[/\\]",
    )
]
_ALIASES = {"tf": "tensorflow"}
TENSORFLOWS = ("tensorflow-cpu", "tensorflow-gpu", "tensorflow-tpu", "tensorflow-macos")


def versions_in(text: str) -> Pins:
    """Return each package's first version, in the most trustworthy form that has one."""
    found: Pins = {}
    for form in _FORMS:
        for name, version in _matches(form, text):
            found.setdefault(name, version)
    return with_builds(found)


def _matches(form: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    for each in form.finditer(text):
        name, written = canonicalize_name(each["name"]), each["version"]
        try:
            yield (
                _ALIASES.get(name, name),
                str(Version(written if "." in written else f"3.{written[1:]}")),
            )
        except InvalidVersion:
            continue


def with_builds(versions: Pins) -> Pins:
    """Without local parts such as +cuda11, and with any build of tensorflow counting as it."""
    public = {name: Version(version).public for name, version in versions.items()}
    build = next((public[name] for name in ("tensorflow", *TENSORFLOWS) if name in public), None)
    return public | ({"tensorflow": build} if build else {})


def unpinned_in(text: str) -> list[str]:
    """Return the packages that a requirements file names without an exact version."""
    names = re.findall(rf"(?m)^{_NAME}{_EXTRAS} *(?:$|[<>~!@;]|==[\d.]*\*)", text)
    return list(dict.fromkeys(map(canonicalize_name, names)))
