"""Find the distinct errors of a bug report, and the symptom that a header declares for each."""

import re
from dataclasses import dataclass
from typing import Any

from bugmatrix.paste.bug_report import BugReport
from bugmatrix.paste.privacy import HOME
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
    """Return the first clause of a message, without the details that vary between users."""
    line = mask(HOME.sub("<home>", message.strip())).partition("\n")[0]
    words = re.sub(r"^[\w.<>]*__init__\(\) ", "", _VARYING.sub("...", line)).split()
    for count, word in enumerate(words[:16], 1):
        is_end = word[-1] in ".;" and not word.endswith("...") and count >= 3
        if is_end or (word[-1] in ",:" and count >= 6):
            words = words[:count]
            break
    return " ".join(words[:16]).strip(" .,;:(")[:200]


def reported_errors(report: BugReport) -> list[ReportedError]:
    """Return the errors in the report's order, or its warnings if it has no error."""
    found: list[ReportedError] = []
    warnings: list[ReportedError] = []
    for number, post in enumerate(report.posts):
        for error in parse_errors(post):
            some = warnings if error.type.endswith("Warning") else found
            if len(some) < _MOST and not (error.is_chained and error.starts_line):
                _add(some, ReportedError(number, error.position, error))
    for number, post in enumerate(report.posts):
        if crash := _CRASH.search(post):
            found.append(ReportedError(number, crash.start(), None))
            break
    return found or warnings


def _add(found: list[ReportedError], new: ReportedError) -> None:
    """Add an error. Of two mentions of one error, the fuller takes the place of the first."""
    for index, old in enumerate(found):
        assert old.error and new.error
        one, other = (e.message.partition("\n")[0].rstrip(". ") for e in (old.error, new.error))
        is_same = old.error.type == new.error.type or (one and one == other)
        shorter, longer = sorted((one, other), key=len)
        if is_same and longer.startswith(shorter) and (shorter or not longer):
            if _fullness(new.error) > _fullness(old.error):
                found[index] = new
            return
    found.append(new)


def _fullness(error: ParsedError) -> tuple[bool, bool]:
    return bool(error.frames), error.starts_line
