"""Messages without what differs from one run or one machine to the next."""

import functools
import re

_LIMIT = 4000
_PATH_END = r"""[^\s'"`,;:)\]>]*"""
_CUT = "\n[...]\n"
_TMP = r"(?<![\w.>/])(?:/tmp|/var/tmp|(?:/private)?/var/folders)/"
# These hide what may as well be a value, or a path that the case names.
_HEXADECIMAL = r"\b0x(?:[0-9a-fA-F]{9,16}\b|(?<=at 0x)[0-9a-fA-F]+)"
_ANY_TMP, _OWN_TMP = f"{_TMP}{_PATH_END}", f"<tmp>/{_PATH_END}"
_MASKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\x1b\[[0-9;?]*[A-Za-z]", ""),
        # jax lists the stack at which a tracer leaked, which begins with the probe's own frames.
        (r"(?m)^(?:<string>|.*bugmatrix/runner/probe/\w+\.py):\d+(?::\d+)? \([\w<>]+\)\n", ""),
        (r"(?<![\w.>/])/[^\s'\"`]{0,300}/(?:site|dist)-packages/", ""),
        # A short hexadecimal number is more likely a value than an address.
        (_HEXADECIMAL, "0x<address>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b", "<id>"),
        (r"(?<![\w.])1[34]\d{13}(?!\w|\.\d)|(?<![\w.])9[34]\d{12}(?!\w|\.\d)", "<id>"),  # of id()
        (r"(?i)\b(pid|process id|thread id|object id)([ =:]+)\d+", r"\1\2<id>"),
        (r"\b(id=)\d{4,}", r"\1<id>"),
        (r"\b(localhost|127\.0\.0\.1):\d{5}\b", r"\1:<port>"),
        (r"(__inference_\w+?_)\d+\b", r"\1<id>"),
        (_ANY_TMP, "<tmp>"),
        (_OWN_TMP, "<tmp>"),
        (r"(?<![\w.>/])(?:/home/|/Users/)[\w.-]+|(?<![\w.>/])/root\b", "<home>"),
        # An edit to a comment moves the lines of a case, and must change no outcome.
        (r"\bcase\.py(?::\d+)+", "case.py"),
        (r"""\b(case\.py["']?), line \d+""", r"\1"),
        # XLA's frames, Python's and its own, and the counters by which it names instructions.
        (r"(?m)^Suspected Python Code Location:(?:\n[ \t].*)*", ""),
        (r"(?m)^=== Source Location Trace: ===(?:\n\S+:\d+$)*", ""),
        (r""", metadata=\{(?:[^{}"\n]|"[^"\n]*"){0,2000}\}""", ""),
        (r"(%[A-Za-z_][\w-]*)(?:\.\d+)+\b", r"\1"),
        (r"(\w\.(?:cc|h)):\d+", r"\1"),
    ]
]
# They hide only what can't be the same in a report and in a run.
_SURE_MASKS = [
    *(each for each in _MASKS if each[0].pattern not in (_HEXADECIMAL, _ANY_TMP, _OWN_TMP)),
    (re.compile(r"\b0x(?:[57][0-9a-f]{11}\b|(?<=at 0x)[0-9a-fA-F]+)"), "0x<address>"),
    (re.compile(r"<tmp>/"), "/tmp/"),
    (re.compile(rf"{_TMP}(?:[\w./-]*/)?tmp[a-z0-9_]{{8}}{_PATH_END}"), "<tmp>"),
]
_FRAME = re.compile(
    r"""(?P<indent>\s*)(?:File\ \S.*,\ line\ \d+   # Python, trax, and tensorflow from 2.7
                        |\S+\.py:\d+\ \S+(?:\s+\*+)?\s*$)  # tensorflow before that""",
    re.VERBOSE,
)
_AROUND_FRAMES = re.compile(
    r"\s*(Traceback \(most recent call last\):|layer created in file .*|-{20}"
    r"|For simplicity, JAX has removed its internal frames .*)\s*$"
)
_ERROR_LINE = re.compile(r"^[ \t]*((?:\w+\.)*\w*(?:Error|Exception))(?::|$)", re.MULTILINE)
_WRAPPER = re.compile(r"Exception passing through layer|in (?:user|converted) code:|Traceback")


def mask(message: str, paths: dict[str, str] | None = None) -> str:
    """`paths` maps the folders of this run to what is written in their place."""
    message = _masked(message, paths, _MASKS, keeps_frames=False)
    if len(message) > _LIMIT:
        message = message[: _LIMIT // 2] + _CUT + message[-_LIMIT // 2 :]
    return message


def _masked(
    message: str,
    paths: dict[str, str] | None,
    masks: list[tuple[re.Pattern[str], str]],
    keeps_frames: bool,
) -> str:
    for path, name in sorted((paths or {}).items(), key=lambda item: -len(item[0])):
        message = message.replace(path, name)
    if not keeps_frames:
        message = "\n".join(_without_frames(message.splitlines()))
    for pattern, replacement in masks:
        message = pattern.sub(replacement, message)
    return re.sub(r"\n{3,}", "\n\n", message).strip()


def _without_frames(lines: list[str]) -> list[str]:
    kept = []
    depth: int | None = None  # of the frame whose source may follow
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if frame := _FRAME.match(line):
            depth = len(frame["indent"])
        elif not line.strip():
            kept.append("")  # trax may leave a blank line between a frame and its source.
        elif depth is not None and indent > depth:
            continue
        else:
            depth = None
            if not _AROUND_FRAMES.match(line):
                kept.append(line.rstrip())
    return kept


def innermost(message: str) -> str | None:
    """The real error, as "Type: text", in a message that only wraps it."""
    errors = list(_ERROR_LINE.finditer(message))
    if errors and _WRAPPER.search(message, 0, errors[-1].start()):
        return message[errors[-1].start() :].strip()
    return None


@functools.lru_cache(maxsize=4096)  # A long history has the same message many times.
def contains(message: str, pattern: str) -> bool:
    """Whether a masked message holds some plain text, in which `...` stands for anything."""
    return _holds(message, mask(pattern))


def needs_whole(message: str, pattern: str) -> bool:
    """Whether it takes the message as it was raised, and not as masked, to look for a pattern."""
    if _is_blurred(pattern):
        return _CUT in message or not mask(pattern) or contains(message, pattern)
    return _CUT in message and not contains(message, pattern)


def whole_contains(whole: str, pattern: str, paths: dict[str, str]) -> bool:
    """Whether a message, as it was raised, holds a pattern."""
    if not _is_blurred(pattern):
        return _holds(_masked(whole, paths, _MASKS, False), mask(pattern))
    # The frames in a pasted message are those of the reporter's machine.
    ways = (True, False) if "\n" in pattern.strip() else (True,)
    return any(
        _holds(_masked(whole, paths, _SURE_MASKS, way), _masked(pattern, None, _SURE_MASKS, way))
        for way in ways
    )


@functools.cache
def _is_blurred(pattern: str) -> bool:
    """Whether masking takes out of a pattern what it may be looking for."""
    return mask(pattern).split() != _masked(pattern, None, _SURE_MASKS, True).split()


def _holds(message: str, pattern: str) -> bool:
    text, position = " ".join(message.split()), 0
    for piece in pattern.split("..."):
        piece = " ".join(piece.split())
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return bool(pattern)
