"""Which known case an error is. Pure.

Many bugs share a message, so the frames have a say, and where they are missing or lie elsewhere
the message has to be one that speaks for itself.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from bugmatrix.case.model import Case
from bugmatrix.matching.known_errors import KnownError, blurred, holds, plainly
from bugmatrix.paste.tracebacks import Frame, ParsedError, bare, parse_errors

# In words. "tuple index out of range" weighs 1, and "iteration over a 0-d array" 5.
_TELLING_ALONE, _TELLING_DESPITE_FRAMES = 5, 7
_LONGEST_LEAD, _NEAR = 300, 20_000
_MENTIONS = {"tensorflow": r"tensorflow|\btf\."}


@dataclass(frozen=True)
class Match:
    case: Case
    error: ParsedError
    is_symptom: bool
    frames_agree: bool
    rank: tuple[int, ...]


def find_matches(text: str, wordings: Collection[KnownError]) -> tuple[list[Match], int]:
    """The best first, a case at most once. And how many errors the text has."""
    by_type = defaultdict(list)
    for wording in wordings:
        for name in (*wording.types, ""):
            by_type[name].append(wording)
    matcher, best, count = _Matcher(text), dict[str, Match](), 0
    for error in _errors(text):
        count += bool(error.type)
        matches = list(matcher.matches(error, by_type.get(error.type, ())))
        top = max((match.rank for match in matches), default=())
        for match in matches:
            known = best.get(match.case.file)
            if match.rank == top and (known is None or known.rank < top):
                best[match.case.file] = match
    order = sorted(best.values(), key=lambda match: (match.error.position, match.case.slug))
    return sorted(order, key=lambda match: match.rank[:2], reverse=True), count


def _errors(text: str) -> Iterator[ParsedError]:
    """Where an error has its frames, a mention of it that has none must not overrule them."""
    found: dict[tuple[str, str], ParsedError] = {}
    with_frames: set[tuple[tuple[str, str], tuple[Frame, ...]]] = set()
    is_empty = True
    for error in parse_errors(text):
        key, is_empty = (error.type, error.message[:200]), False
        if not error.frames:
            found.setdefault(key, error)
        elif (seen := (key, tuple(error.frames))) not in with_frames:
            with_frames.add(seen)
            yield error
    traced = {(kind, message[:40]) for (kind, message), _ in with_frames}
    for (kind, message), error in found.items():
        if not any((kind, message[:length]) in traced for length in range(41)):
            yield error
    if is_empty and len(text) < 2000:
        yield bare(text)


class _Matcher:
    def __init__(self, text: str) -> None:
        self._text = text

    def matches(self, error: ParsedError, wordings: Iterable[KnownError]) -> Iterator[Match]:
        # What follows the message is read too: a terminal may have broken its line.
        said = error.following[: len(error.message) + 200]
        for wording in wordings:
            if self._has(wording, error, said) and (match := self._match(wording, error, said)):
                yield match

    def _has(self, wording: KnownError, error: ParsedError, said: str) -> bool:
        pieces = wording.core.blurred
        if not pieces:
            return not error.message
        message = _blurred(said)
        lead = min(_LONGEST_LEAD, len(_blurred(error.message)))
        return 0 <= message.find(pieces[0]) <= lead and holds(message, pieces) > 0

    def _match(self, wording: KnownError, error: ParsedError, said: str) -> Match | None:
        if wording.is_symptom and self._has_another_cause(wording, error):
            return None
        library = [frame for frame in error.frames if frame.package]
        packages = {str(frame.package) for frame in library}
        is_exact = bool(holds(plainly(said), wording.core.exact))
        opens_alike = bool(holds(_blurred(said), wording.opening.blurred))
        # jax hides its own frames from its users.
        needs = wording.needs - {"jax", "jaxlib"}
        has_needs = needs <= packages if library else all(map(self._mentions, needs))
        agree = bool(library) and has_needs and _frames_agree(wording, error.frames)
        if not agree:
            weight = wording.core.weight
            if not opens_alike and len(" ".join(wording.core.exact).split()) < 7:
                return None
            if library:
                is_near = not wording.needs or not wording.needs.isdisjoint(packages)
                speaks = has_needs and is_near and not wording.core.has_sizes
                speaks &= weight >= _TELLING_DESPITE_FRAMES
            elif error.frames:  # It was raised in the user's own code, or by jax.
                speaks = not needs and not wording.core.has_sizes
                speaks &= weight >= _TELLING_DESPITE_FRAMES
            else:
                speaks = is_exact or not wording.core.has_sizes or (bool(needs) and has_needs)
                speaks &= weight >= _TELLING_ALONE
            if not speaks:
                return None
        depth = len(needs & packages)
        rank = (wording.is_symptom, agree, has_needs, depth, opens_alike, is_exact)
        return Match(wording.case, error, wording.is_symptom, agree, tuple(map(int, rank)))

    def _has_another_cause(self, wording: KnownError, error: ParsedError) -> bool:
        """The error comes with details or frames, and they have none of the case's `telltales`."""
        telltales, message = wording.case.telltales, _blurred(error.message)
        goes_on = len(message) - holds(message, wording.core.blurred) > 20
        if not telltales or not (goes_on or error.frames):
            return False
        near = self._text[max(0, error.position - _NEAR) : error.position + _NEAR]
        return not any(text in near for text in telltales)

    @functools.cache  # noqa: B019  # A matcher lasts as long as its command.
    def _mentions(self, package: str) -> bool:
        is_implied = package in ("numpy", "scipy")
        return is_implied or bool(
            re.search(_MENTIONS.get(package, re.escape(package)), self._text, re.I)
        )


@functools.lru_cache(maxsize=8)
def _blurred(text: str) -> str:
    return blurred(text)


def _frames_agree(wording: KnownError, pasted: list[Frame]) -> bool:
    """It was raised in the same place, and got there by a way that the case takes too."""
    if not wording.frames:
        return False
    own, last = wording.frames[-1], pasted[-1]
    inner = [frame for frame in pasted if frame.package]
    is_same_place = own.package is None or (last.package, last.function) == (
        own.package,
        own.function,
    )
    is_same_place &= not own.function.startswith("__") or own.file == last.file
    # A wrapper is raised wherever the inner error leaves the library.
    is_wrapped = wording.case.symptom and not wording.types & set(wording.case.symptom.names)
    above = {
        (frame.package, frame.file) for frame in wording.frames if frame.package != own.package
    }
    has_the_way = any(
        (frame.package, frame.file) in above
        or frame.function in wording.calls
        or frame.function.removesuffix("_f") in wording.calls  # as jax names what it returns
        for frame in inner
    )
    return has_the_way and (
        is_same_place or bool(is_wrapped and own.package in {f.package for f in inner})
    )
