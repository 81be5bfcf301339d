"""The conda channel's builds of the releases of jaxlib that PyPI has deleted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix import cache
from bugmatrix.environment.rules import JAXLIB, rules
from bugmatrix.environment.tools import conda

_PYTHON = re.compile(r"python (?:>=)?(\d+\.\d+)")
# conda's `<2.0a0` keeps the pre-releases of 2.0 out. To uv, it would ask for pre-releases.
_LIMIT = re.compile(r"(>=|<=|==|!=|<|>)(\d+(?:\.\d+)*)(?:\.?a0)?")


@dataclass(frozen=True)
class CondaBuild:
    version: Version
    requires: dict[str, tuple[str, ...]]  # for each Python that it is built for, by PyPI's names


@cache.per_call
def conda_builds() -> list[CondaBuild]:
    """Return the builds for the CPU, the oldest release first."""
    found: dict[Version, CondaBuild] = {}
    for build in conda.builds(JAXLIB):
        pythons = [match[1] for match in map(_PYTHON.match, build.depends) if match]
        is_for_cuda = any(each.startswith(("__cuda", "cuda")) for each in build.depends)
        if pythons and not is_for_cuda and rules().jaxlib.is_off_pypi(str(build.version)):
            own = found.setdefault(build.version, CondaBuild(build.version, {}))
            own.requires[pythons[0]] = tuple(_on_index(build.depends))
    return list(found.values())


def _on_index(depends: Iterable[str]) -> Iterable[str]:
    for name, _, limits in (each.partition(" ") for each in depends):
        if known := rules().jaxlib.conda_names.get(name):
            own = ",".join(map("".join, _LIMIT.findall(limits))) if "|" not in limits else ""
            yield known if Requirement(known).specifier else known + own
