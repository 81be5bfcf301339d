"""Assemble the code of a case from the statements in a bug report."""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from bugmatrix.authoring.reported_errors import ReportedError
from bugmatrix.case.names import bound_by, undefined
from bugmatrix.libraries import usual_imports
from bugmatrix.paste import snippets
from bugmatrix.paste.bug_report import BugReport
from bugmatrix.paste.privacy import anonymous

_MOST_STATEMENTS = 2000
_HEADER = re.compile(r"(?m)^# /// script\n(?:#.*\n)*?# ///\n?")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# These come from a traceback or a library. A case that raised its own error would be a fake.
_QUOTED = (ast.Return, ast.Raise, ast.Break, ast.Continue, ast.Global)


@dataclass(frozen=True)
class Statement:
    text: str
    node: ast.stmt

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)


@dataclass(frozen=True)
class Program:
    text: str  # empty where the report has no code
    added: list[str]  # the imports that the report takes for granted
    missing: list[str]  # the names that it uses and never defines


def program_for(report: BugReport, error: ReportedError | None, names: Collection[str]) -> Program:
    """Return the code that leads to an error, with these people's names taken out."""
    chosen = _chosen(report, error)
    missing = _undefined(chosen)
    added = sorted(usual_imports()[name] for name in missing if name in usual_imports())
    futures = [each for each in chosen if "from __future__" in each.text and each.is_import]
    chosen = futures + _statements(added) + [each for each in chosen if each not in futures]
    text = _anonymized(_arranged(chosen), names) if chosen else ""
    return Program(text, added, sorted(missing - usual_imports().keys()))


def _statements(texts: Sequence[str]) -> list[Statement]:
    found = []
    for text in texts[:_MOST_STATEMENTS]:
        text = _HEADER.sub("", text)
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            undefined(text)  # This raises for code that parses but doesn't compile.
            tree = snippets.parse(text)
            if tree and tree.body and not isinstance(tree.body[0], _QUOTED):
                found.append(Statement(text, tree.body[0]))
    return found


def _chosen(report: BugReport, error: ReportedError | None) -> list[Statement]:
    """Return the statements that lead up to the error, after those they need from earlier posts."""
    if report.script is not None:
        match whole := _statements(snippets.of_script(report.script)):
            case [Statement(node=ast.Expr(value=ast.Constant())), *after_docstring]:
                return after_docstring
        return whole
    posts = [snippets.of_post(post) for post in report.posts]
    own = next((number for number, found in enumerate(posts) if found), 0)
    before = []
    if error and posts[error.post]:
        own = error.post
        before = [(text, start) for text, start in posts[own] if start < error.parsed.position]
    chosen = _without_repeats(_statements([text for text, _ in before or posts[own]]))
    for number in reversed(range(own)):
        if not (wanted := _undefined(chosen)):
            break
        chosen = _supplying(wanted, _statements([text for text, _ in posts[number]])) + chosen
    return chosen


def _without_repeats(statements: list[Statement]) -> list[Statement]:
    """Drop repeated imports and definitions. Any other statement may be meant to run twice."""
    seen, kept = set(), []
    for each in statements:
        if each.text not in seen or not (each.is_import or isinstance(each.node, _DEFINITIONS)):
            kept.append(each)
        seen.add(each.text)
    return kept


def _supplying(wanted: set[str], offered: list[Statement]) -> list[Statement]:
    """Return the statements that define the wanted names, and the names which those use."""
    taken: list[Statement] = []
    for each in reversed(offered):
        if bound := bound_by(each.node) & wanted:
            taken.insert(0, each)
            wanted = (wanted - bound) | undefined(each.text)
    return taken


def _undefined(statements: Sequence[Statement]) -> set[str]:
    if any(re.search(r"import \*", each.text) for each in statements):
        return set()
    used = {name for each in statements for name in undefined(each.text)}
    return used - {name for each in statements for name in bound_by(each.node)}


def _arranged(statements: list[Statement]) -> str:
    """Return the code with imports and standalone definitions on top, the rest in reproduce()."""
    nodes = [node for each in statements for node in ast.walk(each.node)]
    defined = [name for each in statements for name in bound_by(each.node)]
    if {"reproduce", "computation"} & set(defined) or any(isinstance(n, ast.Global) for n in nodes):
        return _joined(statements)  # It runs as it is.
    statements = [inner for each in statements for inner in _without_guard(each)]
    imports = [index for index, each in enumerate(statements) if each.is_import]
    # An environment variable that is set before an import has to stay before it.
    setup = [i for i, each in enumerate(statements) if re.search(r"environ|sys\.path", each.text)]
    cut = max([i + 1 for i in setup if imports and i < imports[-1]], default=0)
    top = statements[:cut] + [each for each in statements[cut:] if each.is_import]
    rest = [each for each in statements[cut:] if not each.is_import]
    outer = {name for each in top for name in bound_by(each.node)}
    inner = {name for each in rest for name in bound_by(each.node)}
    if inner & outer:  # Inside a function, assigning to one of those would hide it.
        return _joined(statements)
    body = []
    for each in rest:
        bound = bound_by(each.node)
        is_free = undefined(each.text).isdisjoint(inner - bound)
        if isinstance(each.node, _DEFINITIONS) and is_free and defined.count(each.node.name) == 1:
            top.append(each)
            inner -= bound
        else:
            body.append(each)
    function = "def reproduce():\n" + _indented(_joined(body, "\n") or "pass\n")
    return f"{_joined(top)}\n\n{function}" if top else function


def _without_guard(statement: Statement) -> list[Statement]:
    """Unwrap `if __name__ == "__main__"`, which is false where reproduce() is called."""
    node = statement.node
    if not isinstance(node, ast.If) or ast.unparse(node.test) != "__name__ == '__main__'":
        return [statement]
    return _statements([ast.unparse(inner) for inner in node.body])


def _joined(statements: Sequence[Statement], gap: str = "\n\n") -> str:
    text, before = "", None
    for each in statements:
        if before and any(isinstance(s.node, _DEFINITIONS) for s in (before, each)):
            text += gap
        elif before and before.is_import != each.is_import:
            text += "\n"
        text, before = f"{text}{each.text}\n", each
    return text


def _tokens(text: str) -> Iterator[tokenize.TokenInfo]:
    return tokenize.generate_tokens(io.StringIO(text).readline)


def _indented(text: str) -> str:
    """Indent code, except for the lines that lie inside a string."""
    inside = {row for token in _tokens(text) for row in range(token.start[0], token.end[0])}
    lines = text.removesuffix("\n").split("\n")
    return "".join(
        f"{'    ' if line.strip() and row not in inside else ''}{line}\n"
        for row, line in enumerate(lines)
    )


def _anonymized(text: str, names: Collection[str]) -> str:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    parts, done = [], 0
    for token in _tokens(text):
        if tokenize.tok_name[token.type] in ("COMMENT", "STRING", "FSTRING_MIDDLE"):
            start, end = (starts[row - 1] + column for row, column in (token.start, token.end))
            parts += [text[done:start], anonymous(text[start:end], names)]
            done = end
    return "".join([*parts, text[done:]])
