"""From the snippets of a thread to the code of a case. Pure."""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from bugmatrix.authoring.reported_errors import ReportedError
from bugmatrix.case.imports import usual_imports
from bugmatrix.case.names import bound_by, undefined
from bugmatrix.paste import snippets
from bugmatrix.paste.privacy import anonymous
from bugmatrix.paste.thread import Thread

_MOST_STATEMENTS = 2000
_HEADER = re.compile(r"(?m)^# /// script\n(?:#.*\n)*?# ///\n?")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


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


def program_for(thread: Thread, complaint: ReportedError | None, names: Collection[str]) -> Program:
    chosen = _chosen(thread, complaint)
    missing = _undefined(chosen)
    added = sorted(usual_imports()[name] for name in missing if name in usual_imports())
    futures = [each for each in chosen if "from __future__" in each.text and each.is_import]
    chosen = futures + _statements(added) + [each for each in chosen if each not in futures]
    text = _scrubbed(_arranged(chosen), names) if chosen else ""
    return Program(text, added, sorted(missing - usual_imports().keys()))


def _statements(texts: Sequence[str]) -> list[Statement]:
    found = []
    for text in texts[:_MOST_STATEMENTS]:
        text = _HEADER.sub("", text)
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            undefined(text)  # A `return` by itself parses, and doesn't compile.
            if (tree := snippets.parse(text)) and tree.body and not _leaves(tree.body[0]):
                found.append(Statement(text, tree.body[0]))
    return found


def _leaves(statement: ast.stmt) -> bool:
    """Quoted from a traceback or a library. A case that raises its own error would be a fake."""
    return isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue | ast.Global)


def _chosen(thread: Thread, complaint: ReportedError | None) -> list[Statement]:
    """The code that leads up to the error, after what it needs from the posts before."""
    if thread.script is not None:
        whole = _statements([each.text for each in snippets.of_script(thread.script) or ()])
        return whole[bool(whole) and _is_docstring(whole[0].node) :]
    last = complaint.post if complaint else len(thread.posts) - 1
    posts = [list(snippets.snippets(post)) for post in thread.posts]
    with_code = [number for number, found in enumerate(posts) if found]
    if not with_code:
        return []
    own = last if complaint and posts[last] else with_code[0]
    before = [
        s for s in posts[own] if complaint and own == last and s.position < complaint.position
    ]
    chosen = _once(_statements([each.text for each in before or posts[own]]))
    for number in reversed(range(own)):
        if not (wanted := _undefined(chosen)):
            break
        chosen = _supplying(wanted, _statements([s.text for s in posts[number]])) + chosen
    return chosen


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _once(statements: list[Statement]) -> list[Statement]:
    """An import or a definition that is said twice. Any other statement may be meant twice."""
    seen, kept = set(), []
    for each in statements:
        if each.text not in seen or not (each.is_import or isinstance(each.node, _DEFINITIONS)):
            kept.append(each)
        seen.add(each.text)
    return kept


def _supplying(wanted: set[str], offered: list[Statement]) -> list[Statement]:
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
    """Imports and free-standing definitions on top, and the rest in reproduce()."""
    nodes = [node for each in statements for node in ast.walk(each.node)]
    defined = [name for each in statements for name in bound_by(each.node)]
    if {"reproduce", "computation"} & set(defined) or any(isinstance(n, ast.Global) for n in nodes):
        return _joined(statements)  # It runs as it is.
    statements = [inner for each in statements for inner in _without_guard(each)]
    imports = [index for index, each in enumerate(statements) if each.is_import]
    # What comes before an import may be there to affect it, as a variable does.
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
    """`__name__` is not "__main__" where there is a reproduce()."""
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
    """The lines inside a string are its content."""
    inside = {row for token in _tokens(text) for row in range(token.start[0], token.end[0])}
    lines = text.removesuffix("\n").split("\n")
    return "".join(
        f"{'    ' if line.strip() and row not in inside else ''}{line}\n"
        for row, line in enumerate(lines)
    )


def _scrubbed(text: str, names: Collection[str]) -> str:
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    parts, done = [], 0
    for token in _tokens(text):
        if tokenize.tok_name[token.type] in ("COMMENT", "STRING", "FSTRING_MIDDLE"):
            start, end = (starts[row - 1] + column for row, column in (token.start, token.end))
            parts += [text[done:start], anonymous(text[start:end], names)]
            done = end
    return "".join([*parts, text[done:]])
