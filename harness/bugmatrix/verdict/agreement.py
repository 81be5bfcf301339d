"""Whether two runs, perhaps months apart, gave the same outcome."""

import re
from collections import Counter
from collections.abc import Iterable

from bugmatrix.verdict.outcome import Outcome

_WORD = re.compile(r"\w+")


def agree(one: Outcome, other: Outcome) -> bool:
    """Return whether two outcomes count as the same."""
    if one.signature == other.signature:
        return True
    if one.failed_tests or other.failed_tests:
        return False
    if "check" in (one.origin, other.origin):
        # Records of release 0.1.0 don't say which check failed.
        return one.origin == other.origin and not (one.check and other.check)
    is_same_kind = (one.kind, one.type) == (other.kind, other.type)
    return is_same_kind and (one.varies or other.varies) and resemble(one.message, other.message)


def is_among(outcome: Outcome, others: Iterable[Outcome]) -> bool:
    return any(agree(outcome, other) for other in others)


def resemble(one: str, other: str) -> bool:
    """Return whether two messages share two thirds of their words, numbers aside."""
    words = [
        Counter(word for word in _WORD.findall(text) if not re.search(r"\d", word))
        for text in (one, other)
    ]
    return 3 * (words[0] & words[1]).total() >= 2 * max(each.total() for each in words)
