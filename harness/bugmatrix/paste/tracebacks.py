"""Find the errors in a text, with their frames, even where the line breaks are gone."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bugmatrix import libraries

_ENDING = re.compile(r"(?:Error|Exception|Warning|NotFound|StopIteration)(?=:\s|:?[ \t]*$)", re.M)
_TYPE = re.compile(r"(?<![\w.])(?:[A-Za-z_]\w*\.)*+([A-Z_]\w*)\Z")
_HANDLER = re.compile(r"\b(?:except|class|raise|import)\b[\w., (]*\Z")
_WRAPS = re.compile(r"\s*(?:Exception passing through layer|in (?:user|converted) code:)")
_MESSAGE_END = re.compile(
    r"```|\n(?![ \t])|Traceback \(most recent|File \"|The stack trace (?:above|below)"
    r"|During handling of the above|The above exception was"
)
_CHAINED = re.compile(r"During handling of the above|The above exception was the direct cause")
_START = "Traceback (most recent call last)"
_FRAME = re.compile(
    r"""(?:\.py|(?<=\S)>)["\]]?(?:\([^()\s]{0,99}\))?  # Colab makes a link of the path.
        (?:,\ line\ \d+|:\d+)?[,:]?\ in\ (?P<function>[\w.<>]*)
        |Cell\ In\s?\[\d+\]""",
    re.VERBOSE,
)
_INSTALLED = re.compile(r"(?:site|dist)-packages/([^/]+)")
_MESSAGE_READ, _FRAMES_READ = 2000, 40_000


@dataclass(frozen=True)
class Frame:
    package: str | None  # None for the user's own code, and for Python's
    file: str  # without its folder
    function: str


@dataclass(frozen=True)
class ParsedError:
    type: str  # without its module
    wrapper: str | None  # the type of an error that has this one inside its message
    position: int
    starts_line: bool
    following: str = field(repr=False)  # the message, and whatever comes after it
    _before: tuple[str, int] = field(default=("", 0), repr=False)  # the text, and an offset in it

    @functools.cached_property
    def message(self) -> str:
        return _MESSAGE_END.split(self.following, maxsplit=1)[0].strip()

    @property
    def is_chained(self) -> bool:
        """Whether another error was raised while this one was handled."""
        chain = _CHAINED.search(self.following, 0, len(self.message) + 300)
        return bool(chain and not _ENDING.search(self.following, 0, chain.start()))

    @functools.cached_property
    def frames(self) -> list[Frame]:
        """The frames of its traceback, with the innermost last."""
        text, start = self._before
        part = text[max(start, self.position - _FRAMES_READ) : self.position]
        part = part.rpartition(_START)[2] if not self.wrapper else part
        found = list(_FRAME.finditer(part))
        # An error that prose mentions has nothing to do with a traceback far above it.
        if not found or len(part) - found[-1].end() > 1500:
            return []
        return [_frame(part[max(0, each.start() - 300) : each.start()], each) for each in found]


def _frame(before: str, found: re.Match[str]) -> Frame:
    path = re.split(r"""[\s"'(]""", before)[-1].replace("\\", "/")
    return frame_at(f"{path}.py" if found[0].startswith(".py") else "", found["function"] or "")


def frame_at(path: str, function: str) -> Frame:
    if installed := _INSTALLED.findall(path):
        package: str | None = libraries.canonical(installed[-1].removesuffix(".py").lower())
    else:
        package = libraries.of_path(path)
    return Frame(package, path.rpartition("/")[2], function.rpartition(".")[2])


def parse_errors(text: str) -> Iterator[ParsedError]:
    """Yield each error and warning. One that only wraps another becomes that one's `wrapper`."""
    start, wrapper = 0, None
    for ending in _ENDING.finditer(text):
        before = text[max(0, ending.start() - 160) : ending.end()].rpartition("\n")[2]
        word = re.split(r"[^\w.]", before)[-1]
        name, lead = _TYPE.match(word), before.removesuffix(word)
        has_colon = text.startswith(":", ending.end())
        if not name or _HANDLER.search(lead) or (lead.strip() and not has_colon):
            continue
        following = text[ending.end() + 1 : ending.end() + _MESSAGE_READ] if has_colon else ""
        if _WRAPS.match(following):
            wrapper = wrapper or name[1]
            continue
        if name[1] in ("Error", "Warning") and name[1] == word:
            continue  # a heading, in prose
        position = ending.end() - len(word)
        starts_line = lead.strip() in ("", "E")  # pytest puts an E before its errors
        if name[1].endswith("Warning"):  # It has no frames, and may stand among another's.
            yield ParsedError(name[1], None, position, starts_line, following)
            continue
        yield ParsedError(name[1], wrapper, position, starts_line, following, (text, start))
        start, wrapper = ending.end(), None


def bare(message: str) -> ParsedError:
    """Return the error for a message that was pasted without its type."""
    return ParsedError("", None, 0, True, message)
