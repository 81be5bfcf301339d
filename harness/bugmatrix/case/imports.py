"""The packages that a script with no header needs, as far as its imports tell."""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from bugmatrix import libraries
from bugmatrix.errors import BadInput

_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError"}


def imported_packages(path: Path, tree: ast.Module, named: Collection[str]) -> dict[str, int]:
    """Return each package that a script needs, with the line that first imports it.

    Where several packages offer a module, one that the user has `named` is taken.
    """
    found: dict[str, int] = {}
    for module, line in required_modules(tree):
        root, known = module.partition(".")[0], libraries.offering(module)
        if libraries.is_standard(root):
            continue
        offered = known or [canonicalize_name(root)]
        package = next((name for name in offered if name in named), offered[0])
        # A checkout of jax has a folder of that name too. A stranger's `utils` must not be fetched.
        is_meant = package in named or known
        beside = path.with_name(f"{root}.py"), path.with_name(root) / "__init__.py"
        if not is_meant and any(file.is_file() and file != path for file in beside):
            hint = f"Copy what it needs of `{root}` into the script, which runs by itself."
            raise BadInput(f"imports `{root}`, which lies beside it", hint, path, line)
        found.setdefault(package, line)
    return found


def required_modules(node: ast.AST) -> Iterator[tuple[str, int]]:
    """Yield each imported module and its line, except those that the script can do without."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, node.lineno) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield from ((f"{node.module}.{alias.name}", node.lineno) for alias in node.names)
    for child in ast.iter_child_nodes(node):
        is_optional = _is_guard(node) and child in getattr(node, "body", ())
        # A script about jax may well guard `from jax import ...`, for the sake of old releases.
        yield from (
            (module, line)
            for module, line in required_modules(child)
            if not is_optional or module.partition(".")[0] in libraries.subjects()
        )


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test).endswith("TYPE_CHECKING")
    if not isinstance(node, ast.Try):
        return False
    caught = [each for handler in node.handlers if handler.type for each in ast.walk(handler.type)]
    return any(isinstance(each, ast.Name) and each.id in _CATCHES_IMPORT_ERROR for each in caught)
