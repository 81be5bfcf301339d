"""What the syntax tree of a case says about it."""

import ast
import sys
from collections.abc import Iterator

_DOCUMENTED = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NO_MEANING = {"ctx", "kind", "type_comment", "type_ignores"}


def canonical(node: object) -> object:
    """The code as plain data, without comments, docstrings or layout.

    Neither `ast.dump` nor the tokens would do: both differ between Pythons.
    """
    if isinstance(node, list):
        return [canonical(item) for item in node]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, _DOCUMENTED):
        fields["body"] = _without_docstring(node)
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 leaves empty pieces in the format of an f-string.
        fields["values"] = [
            piece for piece in node.values if not isinstance(piece, ast.Constant) or piece.value
        ]
    return {"": type(node).__name__} | {
        name: canonical(value)
        for name, value in fields.items()
        if name not in _NO_MEANING and value is not None and value != []
    }


def _without_docstring(
    node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
) -> list[ast.stmt]:
    return node.body[ast.get_docstring(node) is not None :]


def preloads(tree: ast.Module) -> tuple[str, ...]:
    """The libraries that are imported before any other statement can affect them."""
    names: list[str] = []
    for statement in _without_docstring(tree):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names.append(statement.module)
        else:
            break
    roots = dict.fromkeys(name.partition(".")[0] for name in names)
    return tuple(root for root in roots if root not in sys.stdlib_module_names)


def functions(tree: ast.Module) -> dict[str, ast.FunctionDef | ast.AsyncFunctionDef]:
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    return {node.name: node for node in tree.body if isinstance(node, kinds)}


def statement_at(tree: ast.Module, line: int) -> list[ast.AST]:
    """The innermost statements on a line, with all that is in them."""
    return [node for statement in _innermost(tree, line) for node in ast.walk(statement)]


def _innermost(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    inner = [found for child in ast.iter_child_nodes(node) for found in _innermost(child, line)]
    if inner:
        yield from inner
    elif isinstance(node, ast.stmt):
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        if first <= line <= (node.end_lineno or node.lineno):
            yield node
