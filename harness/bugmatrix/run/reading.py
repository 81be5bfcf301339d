"""From what the probe reports to an outcome. Pure."""

import ast
import re
import signal
from typing import Literal

from msgspec import Struct

from bugmatrix.case import code
from bugmatrix.case.load import parse
from bugmatrix.case.model import Case
from bugmatrix.environment.build import ADAPTER_MODULE
from bugmatrix.errors import Unavailable
from bugmatrix.verdict.masking import contains, mask
from bugmatrix.verdict.outcome import Origin, Outcome

_FRAMES_KEPT = 8
_CASE = "case.py"
_ATTRIBUTE_HOOKS = ("__getattr__", "__getattribute__", "getattr", "_getattr")
_CHECKERS = re.compile(r"(numpy/testing|unittest)/")
_DECORATORS = re.compile(r"contextlib\.py$|numpy/_utils/")  # which stand around some checkers
_REFUSED_KEYWORD = re.compile(r"unexpected keyword argument '(\w+)'|'(\w+)' is an invalid keyword")
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXCPU", "SIGXFSZ")
# What the machine has run out of, by an error's number or by its words.
_SHORTAGES = {
    "the disk is full": r"\b(ENOSPC|EDQUOT|EFBIG)\b|No space left on device|Disk quota exceeded",
    "the machine ran out of memory": r"\b(ENOMEM|MemoryError)\b|std::bad_alloc|[Oo]ut of memory"
    r"|Cannot allocate memory|OOM when allocating|failed to map segment",
    "the machine ran out of threads or open files": r"\bE[MN]FILE\b|can't start new thread"
    r"|pthread_create\b.* failed",
}


class Frame(Struct, array_like=True):
    file: str
    line: int
    function: str


class Raised(Struct):
    types: list[str]
    message: str
    frames: list[Frame] = []
    errno: str = ""


class Report(Struct):
    error: Raised | None
    warnings: list[Raised]
    is_void: bool = False  # It was a workaround that gave the compiler nothing.


class Ending(Struct):
    how: Literal["exit", "signal", "timeout", "memory", "starved"]
    code: int
    output: str


def read_outcome(
    case: Case, ending: Ending, report: Report | None, importing: bool, paths: dict[str, str]
) -> Outcome:
    """Raises Unavailable where the machine or the harness ended the case, and not the library."""
    origin: Origin | None = "import" if importing else None
    if ending.how == "memory":
        raise Unavailable("it passed the memory limit, which BUGMATRIX_MEMORY_LIMIT sets")
    if report and report.error:
        return _exception(case, report.error, importing, paths)
    if report:
        warnings = [_raised("warning", each, paths) for each in report.warnings]
        return Outcome("pass", warnings=tuple(warnings))
    if ending.how == "starved":
        raise Unavailable("the machine is too busy to tell whether it hangs")
    # A native library that can't get what it needs says so, and aborts or waits.
    _check_supplied(ending.output[-2000:])
    if ending.how == "timeout":
        return Outcome("timeout", origin=origin)
    if ending.how == "exit":
        return Outcome("exit", message=f"status {ending.code}", origin=origin)
    name = signal.Signals(ending.code).name if ending.code in set(signal.Signals) else "signal"
    if name in _FROM_OUTSIDE:
        raise Unavailable(f"it was killed from outside ({name}), perhaps for want of memory")
    return Outcome("signal", name, origin=origin)


def _check_supplied(text: str) -> None:
    for reason, signs in _SHORTAGES.items():
        if re.search(signs, text):
            raise Unavailable(reason)


def _exception(case: Case, error: Raised, importing: bool, paths: dict[str, str]) -> Outcome:
    frames = [Frame(mask(frame.file, paths), frame.line, frame.function) for frame in error.frames]
    symptom, message = case.symptom, mask(error.message, paths)
    is_declared = symptom and symptom.message and contains(message, symptom.message)
    if not is_declared and not (symptom and "MemoryError" in set(symptom.names) & set(error.types)):
        _check_supplied(" ".join([error.errno, *error.types, message]))
    if any(frame.file == f"{ADAPTER_MODULE}.py" for frame in frames):
        cause = message.partition("\n")[0]
        raise Unavailable(f"it needs more than the adapter offers: {cause}", impossible=True)
    shown = [
        f"{frame.file}{'' if frame.file == _CASE else f':{frame.line}'} in {frame.function}"
        for frame in frames[-_FRAMES_KEPT:]
    ]
    return _raised("exception", error, paths, _origin(case, error, frames, importing), tuple(shown))


def _raised(
    kind: Literal["exception", "warning"],
    raised: Raised,
    paths: dict[str, str],
    origin: Origin | None = None,
    frames: tuple[str, ...] = (),
) -> Outcome:
    bases = tuple(name for name in raised.types[1:] if name != "BaseException")
    return Outcome(kind, raised.types[0], mask(raised.message, paths), bases, origin, frames)


def _origin(case: Case, error: Raised, frames: list[Frame], importing: bool) -> Origin | None:
    """Told from the case's own statement, since libraries hide frames and wrap functions."""
    own = [index for index, frame in enumerate(frames) if frame.file == _CASE]
    if not own:
        return "lacks" if "SyntaxError" in error.types else None
    below = [frame for frame in frames[own[-1] + 1 :] if not frame.file.startswith("<frozen")]
    tree = parse(case.path, case.source)
    statements = list(code.statements_at(tree, frames[own[-1]].line))
    kinds = {type(statement) for statement in statements}
    if importing or (kinds and kinds <= {ast.Import, ast.ImportFrom}):
        return "lacks" if "ImportError" in error.types and _only_lookup(below) else "import"
    if "AssertionError" in error.types:
        is_own = _is_checker(below) if below else kinds & {ast.Assert, ast.Raise}
        return "check" if is_own else None
    nodes = [node for statement in statements for node in ast.walk(statement)]
    return "lacks" if _misses_a_name(error, nodes, below, tree) else None


def _misses_a_name(error: Raised, nodes: list[ast.AST], below: list[Frame], tree: ast.AST) -> bool:
    """Whether the error is about a module, attribute or keyword that the statement names."""
    if "ImportError" in error.types:
        return not below and any(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
    # None has no version: it came from a call that used to return something.
    if "AttributeError" in error.types and "'NoneType'" not in error.message:
        named = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        quoted = re.search(r"no attribute ['\"]?(\w+)", error.message)
        missing = [quoted[1]] if quoted else re.findall(r"\w+", error.message)
        return _only_lookup(below) and not named.isdisjoint(missing)
    if "TypeError" in error.types and (refused := _REFUSED_KEYWORD.search(error.message)):
        keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
        if None in keywords:  # It passes `**options`, which the case has made elsewhere.
            keywords |= code.option_names(tree)
        return (refused[1] or refused[2]) in keywords
    return False


def _only_lookup(below: list[Frame]) -> bool:
    """Nothing ran but the look-up of a name, which a module may answer with code of its own."""
    return not below or (
        below[0].function in _ATTRIBUTE_HOOKS and all(f.function != "<module>" for f in below)
    )


def _is_checker(below: list[Frame]) -> bool:
    """The case called numpy.testing or unittest itself, and no library did."""
    files = [frame.file for frame in below if not _DECORATORS.search(frame.file)]
    return bool(files and _CHECKERS.search(files[0]) and _CHECKERS.search(files[-1]))
