"""From what a project declares and imports to the dependencies of its case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from bugmatrix import libraries
from bugmatrix.case.model import Pins
from bugmatrix.case.versions import exact_version
from bugmatrix.errors import BadInput
from bugmatrix.execution.plan import check_release
from bugmatrix.paste.installed.model import Entry
from bugmatrix.progress import notify
from bugmatrix.user_project.declared import Declared
from bugmatrix.user_project.imports import Imports
from bugmatrix.user_project.request import ProjectRequest


@dataclass(frozen=True)
class Dependencies:
    package: str | None
    requirements: tuple[str, ...]  # with no exact version
    versions: Pins
    exact: tuple[str, ...]
    sources: tuple[str, ...]
    files: tuple[str, ...]  # whose imports were read


def dependencies_of(
    root: Path, declared: Declared, imports: Imports, tools: Sequence[str], request: ProjectRequest
) -> Dependencies:
    """Join what is declared, what is imported, and the `tools` that run the command."""
    versions, sources = dict(declared.locked), list(declared.sources)
    wanted: list[Requirement] = []
    limits: list[Requirement] = []
    for entry in declared.entries:
        name = canonicalize_name(entry.name)
        is_condas = name in declared.from_conda and name not in imports.packages
        if not libraries.is_for_a_device(name) and not (is_condas and not libraries.is_known(name)):
            (limits if entry.role == "constraint" else wanted).append(_of(entry, root, request))
    names = {libraries.usual_build(each.name) for each in wanted} | {declared.package}
    # Beside a list, only a well-known module is added: the list may offer others under any name.
    is_listed = bool(wanted) and not declared.is_partial
    imported = [name for name in imports.packages if not is_listed or _is_usual(name, names)]
    if declared.is_partial:
        imported = [name for name in imported if not check_release(name, None)]
    if added := sorted(name for name in imported if name not in names):
        sources.append(f"the imports of {', '.join(added)}" if wanted else "the imports")
    if not (wanted or added or declared.package or request.named):
        hint = "Add a requirements.txt or a pyproject.toml, or give -r FILE or --with PKG==VERSION."
        raise BadInput("no dependencies were found, declared or imported", hint, root)
    wanted += [Requirement(name) for name in [*added, *tools] if name not in names]
    exact = sorted({each.name for each in wanted if exact_version(each) and not each.marker})
    for each in [*wanted, *limits]:
        if (version := exact_version(each)) and not each.marker:
            versions[each.name], each.specifier = Version(version).public, SpecifierSet()
    wanted += [each for each in limits if each.name in {other.name for other in wanted}]
    python = [f"python{limit}"] if (limit := _specifier(declared.python)) else []
    texts = {*map(str, wanted), *declared.settings}
    texts -= {each.name for each in wanted if str(each) != each.name and not each.marker}
    versions = {
        n: Version(v).public for n, v in versions.items() if not libraries.is_for_a_device(n)
    }
    versions.pop(declared.package or "", None)
    return Dependencies(
        declared.package,
        tuple(sorted([*texts, *python])),
        versions,
        tuple(exact),
        tuple(sources),
        tuple(map(str, imports.files)),
    )


def _is_usual(package: str, declared: set[str | None]) -> bool:
    """Return whether a package is well known, and nothing that is declared stands for it."""
    rivals = {
        each for module in libraries.modules_of(package) for each in libraries.offering(module)
    }
    is_known = libraries.is_known(package) or package in libraries.indexed()
    return is_known and rivals.isdisjoint(declared)


def _of(entry: Entry, root: Path, request: ProjectRequest) -> Requirement:
    name, wanted = canonicalize_name(entry.name), entry.wanted
    if entry.problem == "source":
        if name not in request.named and not (request.is_revival and _is_usual(name, set())):
            hint = f"Give --with {name}==VERSION for a release, or --with {name}=PATH."
            raise BadInput(f"it takes {name} from a URL or a path, not from the index", hint, root)
        if name not in request.named:
            notify(f"a release of {name} stands in for the one from a URL")
        wanted = ""
    is_runtime = libraries.get(libraries.usual_build(name)).runtime
    extras = [each for each in entry.extras if not (is_runtime and libraries.is_device_extra(each))]
    listed = f"[{','.join(sorted(extras))}]" if extras else ""
    limit = None if entry.problem == "unreadable" else _specifier(wanted)
    try:
        if limit is not None:
            return Requirement(
                f"{name}{listed}{limit}{f'; {entry.marker}' if entry.marker else ''}"
            )
    except InvalidRequirement:
        pass
    hint = "Write it as pip takes it, or give another list with -r."
    raise BadInput(f"its requirement on {entry.name} can't be read: {wanted}", hint, root)


def _specifier(text: str) -> str | None:
    """Return a constraint as pip's specifier, where it is Poetry's `^1.2` or `~1.2` too."""
    if short := re.fullmatch(r"([~^])\s*(\d+(?:\.\d+)*)", text.strip()):
        parts = Version(short[2]).release
        first = next((at for at, part in enumerate(parts) if part), len(parts) - 1)
        at = first if short[1] == "^" else min(1, len(parts) - 1)
        return f">={short[2]},<{'.'.join(map(str, [*parts[:at], parts[at] + 1]))}"
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        return None
