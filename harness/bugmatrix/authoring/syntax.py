"""Check that an older Python can parse some code."""

import ast
import re
import warnings


def parse_for(text: str, python: tuple[int, int]) -> None:
    """Raise SyntaxError for what an older Python can't read. `ast` knows most of that itself."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text, feature_version=python)
    for node in ast.walk(tree):
        since, what = _newer_syntax(node, text)
        if python < since:
            cause = f"{what} needs Python {since[0]}.{since[1]}"
            raise SyntaxError(cause, ("", getattr(node, "lineno", 1), 0, ""))


def _newer_syntax(node: ast.AST, text: str) -> tuple[tuple[int, int], str]:
    match node:
        case ast.ImportFrom(module="__future__") if "annotations" in ast.unparse(node):
            return (3, 7), "this import"
        case ast.JoinedStr() if re.search(r"\{[^{}=!<>]+= *[}!:]", _written(node, text)):
            return (3, 8), "`=` in an f-string"
        case ast.Return(value=ast.Tuple() as value) if _is_bare_unpacking(value, text):
            return (3, 8), "unpacking in a return without brackets"
        case ast.With(items=[*_, ast.withitem(optional_vars=ast.expr() as last)]):
            after = text.split("\n", (last.end_lineno or 1) - 1)[-1].encode()[last.end_col_offset :]
            if re.match(rb"[\s,]*\)", after):
                return (3, 9), "`with` in brackets"
        case ast.Subscript(slice=ast.Tuple() as index) if _is_bare_unpacking(index, text):
            return (3, 11), "unpacking in an index"
    return (3, 0), ""


def _written(node: ast.AST, text: str) -> str:
    return ast.get_source_segment(text, node) or ""


def _is_bare_unpacking(node: ast.Tuple, text: str) -> bool:
    has_star = any(isinstance(part, ast.Starred) for part in node.elts)
    return has_star and not _written(node, text).startswith("(")
