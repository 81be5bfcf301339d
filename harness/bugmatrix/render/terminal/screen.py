"""The one way to the terminal. Whatever goes through it stays text."""

import contextlib
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import msgspec
from rich.console import Console
from rich.live import Live
from rich.text import Text

from bugmatrix.render.text import plain

STYLES = {
    "reproduces": "red",
    "fails": "red",
    "fixed": "green",
    "passes": "green",
    "unaffected": "cyan",
    "changed": "yellow",
    "flaky": "magenta",
    "incompatible": "blue",
    "unavailable": "bold magenta",
    "DIFFERS": "bold reverse",
}
_VERDICT = re.compile(rf"\b(?:{'|'.join(STYLES)})\b")
_COMMAND = re.compile(r"`bugmatrix (?:'[^']*'|\\.|[^`])*`\S*")


def json_text(document: dict[str, Any]) -> str:
    """Return a document as ASCII, so that no character of a message can act on a terminal."""
    return json.dumps(msgspec.to_builtins(document), indent=1) + "\n"


def print_document(document: dict[str, Any]) -> None:
    sys.stdout.write(json_text(document))


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._console = Console(file=stream, soft_wrap=True)
        self.width = max(40, min(shutil.get_terminal_size((80, 24)).columns, 120))

    def line(self, text: str = "", style: str = "") -> None:
        """Print text without wrapping it, so that a path or a command can be copied whole."""
        self._print(Text(plain(text), style))

    def verdicts(self, text: str) -> None:
        """Print a line of our own words, with each verdict in its colour."""
        line = Text(plain(text))
        for found in _VERDICT.finditer(line.plain):
            line.stylize(STYLES[found[0]], *found.span())
        self._print(line)

    def _print(self, line: Text) -> None:
        if self._console.is_terminal:
            self._console.print(line)
        else:  # There is nothing to render, and a record may have 10,000 lines.
            self.stream.write(f"{line.plain}\n")
            self.stream.flush()

    def wrap(
        self, text: str, indent: int = 0, hanging: int = 2, most: int | None = None
    ) -> list[str]:
        """Break text into lines. A command in backticks stays whole, to be pasted."""
        text = plain(text)
        commands = _COMMAND.findall(text)
        lines = textwrap.wrap(
            # No plain text has a NUL, so it can stand for the spaces that must not break.
            _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text),
            self.width,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hanging),
            max_lines=most,
            placeholder=" [...]",
            break_on_hyphens=False,
            break_long_words=not commands,
        )
        return [line.replace("\0", " ") for line in lines]

    def paragraph(
        self, text: str, indent: int = 0, hanging: int = 2, most: int | None = None, style: str = ""
    ) -> None:
        for line in self.wrap(text, indent, hanging, most):
            self.line(line, style)

    @contextlib.contextmanager
    def footer(self) -> Iterator[Callable[[Text], None]]:
        """Keep some lines below all other output. A file gets only their last state."""
        live = Live(
            console=self._console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        with live:
            yield lambda text: live.update(text, refresh=True)
        if not self._console.is_terminal or self._console.is_dumb_terminal:
            self._console.line()
