"""The packages that a script with no header needs, as far as its imports tell."""

import ast
import functools
import sys
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from bugmatrix import project
from bugmatrix.errors import BadInput

_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError"}


class Frontend(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A library that computes with one of several engines. imports.toml describes the fields."""

    module: str
    default: str
    engines: dict[str, list[str]]
    variable: str | None = None
    switch: str | None = None
    submodule: str | None = None
    always_default: str | None = None
    light: str | None = None
    light_builds: dict[str, str] = {}


class _Names(msgspec.Struct, forbid_unknown_fields=True):
    subjects: list[str]
    standard: list[str]
    packages: dict[str, list[str]]
    builds: dict[str, list[str]]
    frontends: dict[str, Frontend]
    usual: dict[str, str]


@functools.cache
def _names() -> _Names:
    text = (project.BUNDLED / "environments" / "imports.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), _Names)


def imported_packages(path: Path, tree: ast.Module, named: Collection[str]) -> dict[str, int]:
    """Each package, with the line that first imports it. `named` are those the user asked for."""
    found: dict[str, int] = {}
    for module, line in _required(tree):
        root = module.partition(".")[0]
        if root in sys.stdlib_module_names or root in _names().standard:
            continue
        offered = _offering(module) or [canonicalize_name(root)]
        package = next((name for name in offered if name in named), offered[0])
        # A checkout of jax has a folder of that name too. A stranger's `utils` must not be fetched.
        is_meant = package in named or _offering(module)
        beside = path.with_name(f"{root}.py"), path.with_name(root) / "__init__.py"
        if not is_meant and any(file.is_file() and file != path for file in beside):
            hint = f"Copy what it needs of `{root}` into the script, which runs by itself."
            raise BadInput(f"imports `{root}`, which lies beside it", hint, path, line)
        found.setdefault(package, line)
    return found


def main_package(names: Collection[str]) -> str | None:
    """Of the packages of a script, the one that it is most likely about."""
    offered = [name for module in subjects() for name in _offering(module)]
    offered += frontends()
    only = next(iter(names)) if len(names) == 1 else None
    return next((name for name in offered if name in names), only)


def subjects() -> list[str]:
    """The libraries that cases are about. Each builds on those after it."""
    return _names().subjects


def frontends() -> dict[str, Frontend]:
    """The packages that need an engine beside them, by name."""
    return _names().frontends


def usual_build(package: str) -> str:
    """The package that this one is another build of, or else itself."""
    return next((usual for usual, others in _names().builds.items() if package in others), package)


def usual_imports() -> dict[str, str]:
    """The import that a name stands for, in code that leaves it out."""
    return _names().usual


def is_known(package: str) -> bool:
    """Whether it is known which modules a package offers."""
    return package == "python" or any(package in each for each in _names().packages.values())


def _offering(module: str) -> list[str]:
    parts, packages = module.split("."), _names().packages
    prefixes = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((packages[prefix] for prefix in prefixes if prefix in packages), [])


def _required(node: ast.AST) -> Iterator[tuple[str, int]]:
    """The modules that are imported, but for those that the script can do without."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, node.lineno) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield from ((f"{node.module}.{alias.name}", node.lineno) for alias in node.names)
    for child in ast.iter_child_nodes(node):
        is_optional = _is_guard(node) and child in getattr(node, "body", ())
        # A script about jax may well guard `from jax import ...`, for the sake of old releases.
        yield from (
            (module, line)
            for module, line in _required(child)
            if not is_optional or module.partition(".")[0] in subjects()
        )


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test).endswith("TYPE_CHECKING")
    if not isinstance(node, ast.Try):
        return False
    caught = [each for handler in node.handlers if handler.type for each in ast.walk(handler.type)]
    return any(isinstance(each, ast.Name) and each.id in _CATCHES_IMPORT_ERROR for each in caught)
