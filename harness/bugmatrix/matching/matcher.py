"""Which known case an error is. Pure.

Many bugs share a message, so the frames are compared too. Where they are missing or lie elsewhere,
the message has to be distinctive enough by itself.
"""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from bugmatrix import libraries
from bugmatrix.history.case_history import CaseHistory
from bugmatrix.matching.known_errors import KnownError, blurred, end_of, plainly
from bugmatrix.paste.tracebacks import Frame, ParsedError, bare, parse_errors

# The weights that suffice. "tuple index out of range" weighs 1, and "iteration over a 0-d array" 5.
_WEIGHT_ALONE, _WEIGHT_DESPITE_FRAMES = 5, 7
_LONGEST_LEAD, _NEAR = 300, 20_000


@dataclass(frozen=True)
class Match:
    history: CaseHistory
    error: ParsedError
    is_symptom: bool
    frames_agree: bool
    rank: tuple[int, ...]


def find_matches(text: str, known_errors: Collection[KnownError]) -> tuple[list[Match], int]:
    """Return the matches, the best first and a case at most once, and the number of errors."""
    by_type = defaultdict(list)
    for known in known_errors:
        for name in (*known.types, ""):
            by_type[name].append(known)
    matcher, best, count = _Matcher(text), dict[str, Match](), 0
    for error in _errors(text):
        count += bool(error.type)
        matches = list(matcher.matches(error, by_type.get(error.type, ())))
        top = max((match.rank for match in matches), default=())
        for match in matches:
            earlier = best.get(match.history.case.file)
            if match.rank == top and (earlier is None or earlier.rank < top):
                best[match.history.case.file] = match
    order = sorted(best.values(), key=lambda match: (match.error.position, match.history.case.slug))
    return sorted(order, key=lambda match: match.rank[:2], reverse=True), count


def _errors(text: str) -> Iterator[ParsedError]:
    """Yield the distinct errors. A mention with no frames never overrules a traceback."""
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
        self._mentions = functools.cache(lambda package: libraries.is_mentioned(package, text))

    def matches(self, error: ParsedError, known_errors: Iterable[KnownError]) -> Iterator[Match]:
        # What follows the message is read too: a terminal may have broken its line.
        said = error.following[: len(error.message) + 200]
        for known in known_errors:
            if self._has(known, error, said) and (match := self._match(known, error, said)):
                yield match

    def _has(self, known: KnownError, error: ParsedError, said: str) -> bool:
        pieces = known.core.blurred
        if not pieces:
            return not error.message
        message = _blurred(said)
        lead = min(_LONGEST_LEAD, len(_blurred(error.message)))
        return 0 <= message.find(pieces[0]) <= lead and end_of(message, pieces) > 0

    def _match(self, known: KnownError, error: ParsedError, said: str) -> Match | None:
        if known.is_symptom and self._has_another_cause(known, error):
            return None
        library = [frame for frame in error.frames if frame.package]
        packages = {str(frame.package) for frame in library}
        is_exact = bool(end_of(plainly(said), known.core.exact))
        opens_alike = bool(end_of(_blurred(said), known.opening.blurred))
        needs = {name for name in known.needs if not libraries.get(name).hides_frames}
        has_needs = needs <= packages if library else all(map(self._mentions, needs))
        agree = bool(library) and has_needs and _frames_agree(known, error.frames)
        if not agree:
            weight = known.core.weight
            if not opens_alike and len(" ".join(known.core.exact).split()) < 7:
                return None
            if library:
                is_near = not known.needs or not known.needs.isdisjoint(packages)
                suffices = has_needs and is_near and not known.core.has_sizes
                suffices &= weight >= _WEIGHT_DESPITE_FRAMES
            elif error.frames:  # It was raised in the user's own code, or in hidden frames.
                suffices = not needs and not known.core.has_sizes
                suffices &= weight >= _WEIGHT_DESPITE_FRAMES
            else:
                suffices = is_exact or not known.core.has_sizes or (bool(needs) and has_needs)
                suffices &= weight >= _WEIGHT_ALONE
            if not suffices:
                return None
        depth = len(needs & packages)
        rank = (known.is_symptom, agree, has_needs, depth, opens_alike, is_exact)
        return Match(known.history, error, known.is_symptom, agree, tuple(map(int, rank)))

    def _has_another_cause(self, known: KnownError, error: ParsedError) -> bool:
        """Say whether the error has details or frames, with none of the case's `telltales`."""
        telltales, message = known.history.case.telltales, _blurred(error.message)
        goes_on = len(message) - end_of(message, known.core.blurred) > 20
        if not telltales or not (goes_on or error.frames):
            return False
        near = self._text[max(0, error.position - _NEAR) : error.position + _NEAR]
        return not any(text in near for text in telltales)


@functools.lru_cache(maxsize=8)
def _blurred(text: str) -> str:
    return blurred(text)


def _frames_agree(known: KnownError, pasted: list[Frame]) -> bool:
    """Say whether the error was raised in the same place, by a way that the case takes too."""
    if not known.frames:
        return False
    own, last = known.frames[-1], pasted[-1]
    inner = [frame for frame in pasted if frame.package]
    is_same_place = own.package is None or (last.package, last.function) == (
        own.package,
        own.function,
    )
    is_same_place &= not own.function.startswith("__") or own.file == last.file
    # A wrapper is raised wherever the inner error leaves the library.
    symptom = known.history.case.symptom
    is_wrapped = symptom and not known.types & set(symptom.names)
    above = {(frame.package, frame.file) for frame in known.frames if frame.package != own.package}
    has_the_way = any(
        (frame.package, frame.file) in above
        or frame.function in known.calls
        or frame.function.removesuffix("_f") in known.calls  # as jax names what it returns
        for frame in inner
    )
    return has_the_way and (
        is_same_place or bool(is_wrapped and own.package in {f.package for f in inner})
    )
