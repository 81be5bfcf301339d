"""The PEP 723 block of a script: its TOML, and the line on which each thing in it stands."""

import contextlib
import io
import re
import tokenize
import tomllib
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bugmatrix.errors import BadInput

_OPEN, _CLOSE = "# /// script", "# ///"
# One pattern serves every word, since compiling one for each takes longer than all the rest.
_MARKED_WORD = re.compile(
    r"""(?:^|[{,.\[])\s*["']?\0+["']?\s*[=.\]]|["']\0+["']|[=\[,]\s*\0+\s*(?:[,\]}]|$)|^\s*\0+,"""
)


@dataclass(frozen=True)
class Header:
    path: Path
    first_line: int
    lines: list[str]
    table: dict[str, Any]

    def line_of(self, *trail: str) -> int:
        """The line of the last of some keys or values, each looked for after the one before.

        tomllib keeps no positions, so this reads the text again.
        """
        row = column = 0
        for word in trail:
            for at in range(row, len(self.lines)):
                marked = self.lines[at].replace(word, "\0" * len(word))
                if found := _MARKED_WORD.search(marked, column if at == row else 0):
                    row, column = at, found.start()
                    break
        return self.first_line + row

    def error(self, cause: str, mend: str, *trail: str) -> BadInput:
        return BadInput(cause, mend, self.path, self.line_of(*trail))


def opening_lines(text: str) -> list[int]:
    """The lines that open a header. One inside a string, as in a test of bugmatrix, doesn't."""
    found: list[int] = []
    if text.rfind(_OPEN) <= 0:  # as in nearly every case, which need not be read to its end
        return [1] if text.partition("\n")[0].rstrip() == _OPEN else found
    # What follows a syntax error can't be told; the error itself is reported elsewhere.
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT and token.line.rstrip() == _OPEN:
                found.append(token.start[0])
    return found


def read_header(path: Path, text: str) -> Header | None:
    openings = opening_lines(text)
    if not openings:
        return None
    if len(openings) > 1:
        raise BadInput("a second header", "Merge it into the first.", path, openings[1])
    lines: list[str] = []
    for line in text.split("\n")[openings[0] :]:
        if line.rstrip() == _CLOSE:
            return Header(path, openings[0] + 1, lines, _parse(path, openings[0], lines))
        if not line.startswith("#"):
            break
        lines.append(line[1:].removeprefix(" "))
    raise BadInput(
        "the header ends here without its closing line",
        f"Start each of its lines with `#`, blank ones too, and close it with `{_CLOSE}`.",
        path,
        openings[0] + len(lines) + 1,
    )


def _parse(path: Path, offset: int, lines: list[str]) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        row = min(int(found[1]), len(lines)) if found else len(lines)
        if bare := re.search(r"[=\[,]\s*(\d+\.\d+\.[\w.]+)", lines[row - 1]):
            mend = f'Put the version in quotes: "{bare[1]}".'
        elif pasted := re.search(r"[\xa0\u2018\u2019\u201c\u201d]", lines[row - 1]):
            mend = f"Type the line again: it has a {unicodedata.name(pasted[0]).lower()}."
        elif "overwrite" in cause or "twice" in cause:
            mend = "Give each key once. For a second matrix, write [[tool.bugmatrix.matrix]]."
        else:
            mend = "Put text in quotes, and close every quote and bracket up to this line."
        raise BadInput(f"the header is not valid TOML: {cause}", mend, path, offset + row) from None
