"""Find the distinct errors of a bug report, and the symptom that a header declares for each."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from bugmatrix import libraries
from bugmatrix.paste.bug_report import BugReport
from bugmatrix.paste.privacy import HOME, anonymous
from bugmatrix.paste.tracebacks import ParsedError, parse_errors
from bugmatrix.verdict.masking import mask
from bugmatrix.verdict.outcome import Outcome, OutcomeKind
from bugmatrix.verdict.symptoms import keys_for

_MOST_ERRORS = 30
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
    parsed: ParsedError  # with no type, for a crash

    def __str__(self) -> str:
        inside = f" (inside {self.parsed.wrapper})" if self.parsed.wrapper else ""
        line = self.parsed.message.partition("\n")[0]
        return f"{self.parsed.type or 'a crash'}{inside}{f': {line}' if line else ''}"

    @property
    def outcome(self) -> Outcome:
        """The outcome that the reporter saw, as far as the report tells."""
        if not (error := self.parsed).type:
            return Outcome("signal")
        package = error.frames[-1].package if error.frames else None
        is_own = package is None or libraries.get(package).checks_values
        if error.type == "AssertionError" and (is_own or _CHECKED.search(error.following, 0, 200)):
            return Outcome("exception", error.type, origin="check")
        kind: OutcomeKind = "warning" if error.type.endswith("Warning") else "exception"
        return Outcome(kind, error.wrapper or error.type, error.message)


def symptom_keys(outcome: Outcome, names: Collection[str] = (), limit: float = 0) -> dict[str, Any]:
    """Return the keys of a header that declare an outcome, with these people's names taken out."""
    message = anonymous(steady_part(outcome.message), names).replace("someone", "...").strip(". ")
    if outcome.short_type in ("ImportError", "ModuleNotFoundError") and not message:
        return {}  # Any broken environment would reproduce it.
    return keys_for(replace(outcome, type=outcome.short_type, message=message), limit)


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
            if len(some) < _MOST_ERRORS and not (error.is_chained and error.starts_line):
                _add(some, ReportedError(number, error))
    for number, post in enumerate(report.posts):
        if crash := _CRASH.search(post):
            return [*found, ReportedError(number, ParsedError("", None, crash.start(), True, ""))]
    return found or warnings


def _add(found: list[ReportedError], new: ReportedError) -> None:
    """Add an error. Of two mentions of one error, the fuller takes the place of the first."""
    for index, old in enumerate(found):
        one, other = (e.message.partition("\n")[0].rstrip(". ") for e in (old.parsed, new.parsed))
        is_same = old.parsed.type == new.parsed.type or (one and one == other)
        shorter, longer = sorted((one, other), key=len)
        if is_same and longer.startswith(shorter) and (shorter or not longer):
            fullness = [(bool(e.frames), e.starts_line) for e in (old.parsed, new.parsed)]
            found[index] = new if fullness[1] > fullness[0] else old
            return
    found.append(new)
