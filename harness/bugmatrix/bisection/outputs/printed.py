"""Setting two printed texts side by side. Pure.

Two runs of one release give the text that is steady, and two releases the lines that differ.
"""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from bugmatrix.bisection.outputs.lines import ANY, ANY_MORE, Line, Token
from bugmatrix.bisection.outputs.tolerance import Tolerance, is_same

# The tokens of a line that stands for any number of lines.
ANY_LINES = (ANY_MORE, ANY_MORE)

Block = tuple[Sequence[Line], Sequence[Line]]
Agree = Callable[[Token, Token], bool]


@dataclass
class TextContrast:
    common: list[Line] = field(default_factory=list)  # with a wildcard wherever the two differ
    differing: list[Block] = field(default_factory=list)
    reformatted: list[Block] = field(default_factory=list)  # They say the same in other words.
    is_exact: bool = True  # No number differs even within the tolerance.


def contrast_texts(old: Sequence[Line], new: Sequence[Line], tolerance: Tolerance) -> TextContrast:
    found = TextContrast()
    for block in _aligned(old, new):
        lines = [*block[0], *block[1]]
        if len(block[0]) == len(block[1]) == 1 and not any(map(_is_any, lines)):
            _add_pair(found, block[0][0], block[1][0], tolerance)
            continue
        found.common.append(lines[0]._replace(tokens=ANY_LINES))
        if not any(map(_is_any, lines)):
            found.differing.append(block)
    return found


def _is_any(line: Line) -> bool:
    return line.tokens == ANY_LINES


def _aligned(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Block]:
    """Yield pairs of lines, and blocks of lines that have no counterparts."""
    changes = [("equal", 0, len(old), 0, len(new))]
    if len(old) != len(new) or any(map(_is_any, [*old, *new])):
        before, after = ([line.shape for line in side] for side in (old, new))
        changes = list(difflib.SequenceMatcher(None, before, after).get_opcodes())
    for _, i, j, k, m in changes:
        if j - i == m - k:
            yield from (([a], [b]) for a, b in zip(old[i:j], new[k:m], strict=True))
        elif not any(map(_is_any, [*old[max(0, i - 1) : i], *old[j : j + 1]])):
            # Lines beside a wildcard are among those that it stands for.
            yield old[i:j], new[k:m]


def _add_pair(found: TextContrast, old: Line, new: Line, tolerance: Tolerance) -> None:
    if old.text == new.text and old.tokens == new.tokens:
        found.common.append(old)
        return
    numbers = [each.value for each in old.tokens if each.value is not None]
    # Printed digits don't tell their type, and most come from float32.
    is_close = tolerance.test("float32", numbers if "[" in old.text else ())
    is_whole_close = tolerance.test("int")

    def agree(one: Token, other: Token) -> bool:
        if one.value is None or other.value is None:
            return ANY in (one, other) or one.text == other.text
        are_whole = isinstance(one.value, int) and isinstance(other.value, int)
        return (is_whole_close if are_whole else is_close)(one.value, other.value)

    pairs, is_loose = _paired(old.tokens, new.tokens), ANY_MORE in old.tokens + new.tokens
    if pairs is None:  # They differ in length, so only their ends can be told.
        tokens = _common_ends(old.tokens, new.tokens, agree)
        differs = not is_loose or not _fits(old.tokens, new.tokens, agree)
    else:
        tokens = tuple(a if agree(a, b) and b != ANY else ANY for a, b in pairs)
        differs = not all(agree(a, b) for a, b in pairs)
    found.common.append(old._replace(tokens=tokens))
    if differs or (len(old.dtypes) == len(new.dtypes) and old.dtypes != new.dtypes):
        found.differing.append(([old], [new]))
        return
    values = [(a.value, b.value) for a, b in pairs or () if None not in (a.value, b.value)]
    is_exact = all(is_same(a or 0, b or 0) for a, b in values)
    found.is_exact &= is_exact
    # Where the digits differ for a reason of their own, only the dressing tells a new format.
    is_plain = is_exact and not (old.varies or new.varies or "<version>" in old.shape)
    if old.dtypes != new.dtypes or (is_plain and old.text != new.text):
        found.reformatted.append(([old], [new]))


def _paired(old: Sequence[Token], new: Sequence[Token]) -> list[tuple[Token, Token]] | None:
    is_even = len(old) == len(new) and ANY_MORE not in (*old, *new)
    return list(zip(old, new, strict=True)) if is_even else None


def _shared(old: Sequence[Token], new: Sequence[Token], agree: Agree) -> int:
    """Return the length of the start that two lines share."""
    pairs = enumerate(zip(old, new, strict=False))
    ends = (at for at, (a, b) in pairs if ANY_MORE in (a, b) or not agree(a, b))
    return next(ends, min(len(old), len(new)))


def _common_ends(old: Sequence[Token], new: Sequence[Token], agree: Agree) -> tuple[Token, ...]:
    head = _shared(old, new, agree)
    tail = _shared(old[head:][::-1], new[head:][::-1], agree)
    return (*old[:head], ANY_MORE, *old[len(old) - tail :])


def _fits(old: Sequence[Token], new: Sequence[Token], agree: Agree) -> bool:
    """Return whether two lines agree from each end up to a part that varies in length."""
    for one, other in ((old, new), (old[::-1], new[::-1])):
        at = _shared(one, other, agree)
        if ANY_MORE not in (*one[at : at + 1], *other[at : at + 1]):
            return False
    return True
