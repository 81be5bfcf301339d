"""Google's archive of the jaxlib and libtpu wheels that the index lacks. It is opt-in."""

import os
import re
from collections.abc import Iterable

from bugmatrix.environment.tools.index import without_secrets
from bugmatrix.errors import BadInput, Unavailable

VARIABLE = "BUGMATRIX_JAX_ARCHIVE"
CPU_PAGE = "jax_releases.html"
ONLY_THERE = f"only in Google's archive, and {VARIABLE} doesn't name it"


def address() -> str:
    """Return the URL of the folder of its pages, or "" if the user hasn't named one."""
    text = os.environ.get(VARIABLE, "").strip()
    if text and not re.match(r"(https?|file)://\S+$", text):
        hint = f"Give the URL of {CPU_PAGE}, or of its folder. docs/backends.md says more."
        raise BadInput(f"{VARIABLE}={without_secrets(text)} is not a URL", hint)
    return re.sub(r"/[^/]*\.html$", "", text).rstrip("/")


def links(pages: Iterable[str]) -> list[str]:
    found = [f"{address()}/{page}" for page in pages]
    if found and not address():
        raise Unavailable(f"some of its packages are {ONLY_THERE}", impossible=True)
    return found
