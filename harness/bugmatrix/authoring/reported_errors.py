"""The distinct errors of a thread, and the symptom that each would be in a header. Pure."""

import re
from dataclasses import dataclass
from typing import Any

from bugmatrix.paste.privacy import HOME
from bugmatrix.paste.thread import Thread
from bugmatrix.paste.tracebacks import ParsedError, parse_errors
from bugmatrix.verdict.masking import mask

_MOST = 30
_CRASH = re.compile(
    r"(?i:segmentation fault|segfault)|\bSIG(?:SEGV|ABRT|BUS|FPE|ILL)\b|Aborted \(core dumped\)"
    r"|Fatal Python error: Aborted|\] Check failed: "
)
_CHECKED = re.compile(r"Not equal to tolerance|Arrays are not|Mismatched elements")
_VARYING = re.compile(
    r"(?:<(?:home|tmp|id|address)>|~/|(?<![\w.])/\w|\w:\\)\S*|0x<address>|someone"
)


@dataclass(frozen=True)
class ReportedError:
    post: int
    position: int
    error: ParsedError | None  # None for a crash

    def __str__(self) -> str:
        if self.error is None:
            return "a crash"
        inside = f" (inside {self.error.wrapper})" if self.error.wrapper else ""
        line = self.error.message.partition("\n")[0]
        return f"{self.error.type}{inside}{f': {line}' if line else ''}"

    @property
    def keys(self) -> dict[str, Any]:
        error = self.error
        if error is None:
            return {"crashes": True}
        is_own = not error.frames or error.frames[-1].package in (None, "numpy")
        if error.type == "AssertionError" and (is_own or _CHECKED.search(error.following, 0, 200)):
            return {"wrong_value": True}
        kind = "warns" if error.type.endswith("Warning") else "raises"
        return {kind: error.wrapper or error.type, "message": steady_part(error.message)}


def steady_part(message: str) -> str:
    """Enough of a message to tell the bug by, without what follows from one program's details."""
    line = mask(HOME.sub("<home>", message.strip())).partition("\n")[0]
    words = re.sub(r"^[\w.<>]*__init__\(\) ", "", _VARYING.sub("...", line)).split()
    for count, word in enumerate(words[:16], 1):
        is_end = word[-1] in ".;" and not word.endswith("...") and count >= 3
        if is_end or (word[-1] in ",:" and count >= 6):
            words = words[:count]
            break
    return " ".join(words[:16]).strip(" .,;:(")[:200]


def reported_errors(thread: Thread) -> list[ReportedError]:
    """In the order of the thread. Warnings count only where nothing else is wrong."""
    found: list[ReportedError] = []
    warnings: list[ReportedError] = []
    for number, post in enumerate(thread.posts):
        for error in parse_errors(post):
            some = warnings if error.type.endswith("Warning") else found
            if len(some) < _MOST and not (error.is_chained and error.starts_line):
                _add(some, ReportedError(number, error.position, error))
    for number, post in enumerate(thread.posts):
        if crash := _CRASH.search(post):
            found.append(ReportedError(number, crash.start(), None))
            break
    return found or warnings


def _add(found: list[ReportedError], new: ReportedError) -> None:
    """Of two mentions of one error, the fuller is kept, in the place of the first."""
    for index, old in enumerate(found):
        assert old.error
        assert new.error
        one, other = (
            each.message.partition("\n")[0].rstrip(". ") for each in (old.error, new.error)
        )
        is_same = old.error.type == new.error.type or one == other != ""
        shorter, longer = sorted((one, other), key=len)
        if is_same and longer.startswith(shorter) and (shorter or not longer):
            if _fullness(new.error) > _fullness(old.error):
                found[index] = new
            return
    found.append(new)


def _fullness(error: ParsedError) -> tuple[bool, bool]:
    return bool(error.frames), error.starts_line
