"""Messages without what differs from one run or one machine to the next."""

import functools
import re

_LIMIT = 4000
_PATH_END = r"""[^\s'"`,;:)\]>]*"""
_MASKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\x1b\[[0-9;?]*[A-Za-z]", ""),
        # jax lists the stack at which a tracer leaked, which begins with the probe's own frames.
        (r"(?m)^(?:<string>|.*bugmatrix/run/probe/\w+\.py):\d+(?::\d+)? \([\w<>]+\)\n", ""),
        (r"(?<![\w.>/])/[^\s'\"`]{0,300}/(?:site|dist)-packages/", ""),
        # A short hexadecimal number is more likely a value than an address.
        (r"\b0x(?:[0-9a-fA-F]{9,16}\b|(?<=at 0x)[0-9a-fA-F]+)", "0x<address>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{32}\b", "<id>"),
        (r"(?<![\w.])1[34]\d{13}(?!\w|\.\d)|(?<![\w.])9[34]\d{12}(?!\w|\.\d)", "<id>"),  # of id()
        (r"(?i)\b(pid|process id|thread id|object id)([ =:]+)\d+", r"\1\2<id>"),
        (r"\b(id=)\d{4,}", r"\1<id>"),
        (r"\b(localhost|127\.0\.0\.1):\d{5}\b", r"\1:<port>"),
        (r"(__inference_\w+?_)\d+\b", r"\1<id>"),
        (rf"(?<![\w.>/])(?:/tmp|/var/tmp|(?:/private)?/var/folders)/{_PATH_END}", "<tmp>"),
        (rf"<tmp>/{_PATH_END}", "<tmp>"),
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
    for path, name in sorted((paths or {}).items(), key=lambda item: -len(item[0])):
        message = message.replace(path, name)
    message = "\n".join(_without_frames(message.splitlines()))
    for pattern, replacement in _MASKS:
        message = pattern.sub(replacement, message)
    message = re.sub(r"\n{3,}", "\n\n", message).strip()
    if len(message) > _LIMIT:
        message = f"{message[: _LIMIT // 2]}\n[...]\n{message[-_LIMIT // 2 :]}"
    return message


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
    text, position = " ".join(message.split()), 0
    for piece in mask(pattern).split("..."):
        piece = " ".join(piece.split())
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True
