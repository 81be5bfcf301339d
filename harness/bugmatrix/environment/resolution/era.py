"""TRANSITIONAL: the old names."""

from collections.abc import Iterable

from bugmatrix.environment.releases import Release, newest_release
from bugmatrix.environment.resolution.choices import JaxlibBuild, jaxlib_builds
from bugmatrix.environment.spec import midnight, minor_version

__all__ = ["companions", "midnight", "minor", "newest"]
minor, newest = minor_version, newest_release


def companions(_: object, jax: None, pin: str, listed: Iterable[Release]) -> list[JaxlibBuild]:
    return jaxlib_builds(jax, pin, listed)
