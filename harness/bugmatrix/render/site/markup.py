"""The few places where text becomes HTML outside a template. Each escapes it first."""

import ast
import re

import msgspec
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from bugmatrix.case.header import read_header
from bugmatrix.case.load import source_text
from bugmatrix.case.model import Case
from bugmatrix.case.source import parse
from bugmatrix.render.plot import Plot, svg
from bugmatrix.render.text import plain

_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter[str](nowrap=True)


def prose(text: str) -> Markup:
    """Return escaped text in which the parts in backticks are code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(plain(text)))))


def picture(plot: Plot) -> Markup:
    return Markup(svg(plot, stands_alone=False))


def highlighted(code: str) -> Markup:
    return Markup(highlight(plain(code), _LEXER, _FORMATTER))


def body_of(case: Case) -> str:
    """Return a case's code without the header and the docstring, which the page shows apart."""
    text = source_text(case)
    lines, header, tree = text.split("\n"), read_header(case.path, text), parse(case.path, text)
    gone = set(
        range(header.first_line - 1, header.first_line + len(header.lines) + 1) if header else ()
    )
    if ast.get_docstring(tree) is not None:
        first, end = tree.body[0], tree.body[0].end_lineno or 0
        if not any(other.lineno == end for other in tree.body[1:2]):
            gone |= set(range(first.lineno, end + 1))
    return "\n".join(line for number, line in enumerate(lines, 1) if number not in gone).strip("\n")


def as_json(value: object) -> Markup:
    """Return JSON for a script element, which only a `<` could end."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
