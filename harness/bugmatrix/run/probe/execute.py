"""Running one function of one case, in a process that is there for nothing else."""

import __future__

import ast
import contextlib
import errno
import itertools
import json
import os
import sys
import tempfile
import traceback
import types
import warnings
from typing import Any, Dict, List

from .target import Target, marked

_MESSAGE_LIMIT = 32000
_WARNINGS_KEPT = 200

caught_warnings: List[Dict[str, Any]] = []


def catch_warnings() -> None:
    """From before the first import, so that a forked case sees what a new process would."""
    show = warnings.showwarning

    def catch(message: Any, category: Any, *place: Any, **options: Any) -> None:
        seen = {"types": _lineage(category), "message": _text(message)}
        if seen not in caught_warnings and len(caught_warnings) < _WARNINGS_KEPT:
            caught_warnings.append(seen)
            show(message, category, *place, **options)

    warnings.simplefilter("always")
    warnings.showwarning = catch  # type: ignore[assignment, unused-ignore]


def execute(folder: str, entry: str, form: str, wanted: Dict[str, Any]) -> None:
    """Leave in `folder` a report of how the case ended, if it lets us.

    `form` is the entry of the case itself, where `entry` may be its workaround.
    """
    os.chdir(os.path.join(folder, "work"))
    os.environ.update(HOME=os.path.join(folder, "home"), TMPDIR=os.path.join(folder, "tmp"))
    tempfile.tempdir = None
    process = os.getpid()
    report: Dict[str, Any] = {"error": None, "warnings": caught_warnings}
    target = Target(folder, wanted)
    try:
        report["is_void"] = not _run(folder, entry, form, target)
    except BaseException as error:
        report["error"] = _describe(error)
        with contextlib.suppress(Exception):
            traceback.print_exc()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    if os.getpid() == process:  # A case that forks returns here twice.
        with open(os.path.join(folder, "report.json"), "w", encoding="ascii") as file:
            json.dump(report, file)
        target.finish(failed=report["error"] is not None)


def _run(folder: str, entry: str, form: str, target: Target) -> bool:
    """False if nothing of it was for the target to do."""
    is_script = form == "script"
    path = os.path.join(folder, "case.py")
    module = types.ModuleType("__main__" if is_script else "case")
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.argv = [path]
    sys.path.insert(0, folder)  # where a process that the case spawns looks for it
    with open(path, "rb") as file:
        source = file.read()
    flags = compile(source, path, "exec", dont_inherit=True).co_flags & _future_flags()
    tree = ast.parse(source)
    # Imports can take a minute, which must not count as the case's own time or as its crash.
    parts = [(key, list(group)) for key, group in itertools.groupby(tree.body, _is_import)]
    only_imports = all(
        _is_import(node) for node in tree.body[ast.get_docstring(tree) is not None :]
    )
    for imports, tree.body in parts:
        with marked(os.path.join(folder, "importing") if imports and not only_imports else None):
            exec(compile(tree, path, "exec", flags, dont_inherit=True), module.__dict__)
        if imports:
            target.after_imports(is_script)
    if entry == "script":
        return True
    target.before_entry()
    result = getattr(module, entry)()
    is_pair = isinstance(result, (tuple, list)) and len(result) == 2 and callable(result[0])
    if entry == "computation" or (form == "computation" and is_pair):
        function, arguments = result
        target.compute(function, arguments, is_own=entry == "computation")
        return True
    if isinstance(result, types.GeneratorType):
        list(result)  # Otherwise none of its code would have run, and it would pass.
    return not target.only_compiles


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, (ast.Import, ast.ImportFrom))


def _future_flags() -> int:
    return sum({getattr(__future__, name).compiler_flag for name in __future__.all_feature_names})


def _describe(error: BaseException) -> Dict[str, Any]:
    return {
        "types": _lineage(type(error)),
        "message": _text(error),
        "errno": _code(error) if isinstance(error, OSError) else "",
        "frames": [
            [_printable(frame.f_code.co_filename), line or 0, frame.f_code.co_name]
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__package__") != __package__
        ],
    }


def _code(error: OSError) -> str:
    return errno.errorcode.get(error.errno, "") if isinstance(error.errno, int) else ""


def _lineage(kind: type) -> List[str]:
    plain = ("builtins", "case", "__main__")
    return [
        each.__name__ if each.__module__ in plain else f"{each.__module__}.{each.__name__}"
        for each in kind.__mro__[:-1]
    ]


def _text(value: object) -> str:
    try:
        text = str(value)
    except BaseException:
        return "<str() failed>"
    if len(text) > _MESSAGE_LIMIT:
        text = text[: _MESSAGE_LIMIT // 2] + "\n[...]\n" + text[-_MESSAGE_LIMIT // 2 :]
    return _printable(text)


def _printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode("utf-8")
