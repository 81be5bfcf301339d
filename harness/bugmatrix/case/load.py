"""From a file to a Case. Whatever is wrong with the file is reported here, with its line."""

import ast
import importlib.util
import platform
import re
import textwrap
import warnings
from pathlib import Path
from typing import Any

from bugmatrix.case import code
from bugmatrix.case.entry import entry_of, is_offered
from bugmatrix.case.header import Header, read_header
from bugmatrix.case.model import BACKENDS, COMPILE_ONLY, DEFAULT_TIMEOUT, Case, Entry
from bugmatrix.case.names import bound_by, needed_by
from bugmatrix.case.symptom import KINDS, read_symptom, seconds
from bugmatrix.case.versions import Versions
from bugmatrix.errors import BadInput, suggest
from bugmatrix.storage import digest

MAX_BYTES = 10**6
_TOP_KEYS = ("dependencies", "requires-python", "tool")
_KEYS: tuple[str, ...] = (*KINDS, "message", "matrix", "report", "reported", "backends")
_KEYS += ("devices", "topology", "env", "timeout", "telltales", "grid")


def load_case(path: Path, *, headerless: bool = False) -> Case:
    """Read a case. `headerless` admits a bare script, whose packages the caller then names."""
    try:
        return _load(path, headerless)
    except (RecursionError, MemoryError):  # Python's own parser gives either.
        raise BadInput("is nested too deeply", "Write it in smaller steps.", path) from None


def _load(path: Path, headerless: bool) -> Case:
    source, text = _read(path)
    header = read_header(path, text)
    tree = parse(path, text)
    entry = entry_of(path, tree, has_header=header is not None)
    if header is None and not headerless:
        raise BadInput(
            "no `# /// script` header",
            "Add one, or name the file and its packages: run FILE --with jax==0.4.30. "
            "In a folder of cases, start the name of any other script with `_`.",
            path,
            1,
        )
    has_header = header is not None
    header = header or Header(path, 1, [], {})
    table = _own_table(header)
    versions = Versions(header)
    dependencies = versions.dependencies()
    matrix = versions.matrix(table["matrix"]) if "matrix" in table else ()
    reported, date = versions.reported(table.get("reported", {}))
    env, devices = (
        read_env(header, table.get("env", {})),
        read_devices(header, table.get("devices", 1)),
    )
    topology = read_topology(header, table.get("topology"))
    return Case(
        file=str(path),
        source=source,
        has_header=has_header,
        hash=hash_of(tree, dependencies, env, devices, topology),
        docstring=ast.get_docstring(tree) or "",
        entry=entry,
        has_workaround=is_offered("workaround", tree),
        preloads=code.preloads(tree),
        dependencies=dependencies,
        symptom=read_symptom(header, table),
        matrix=matrix,
        pin_lines=versions.pin_lines,
        is_grid=_is_grid(header, table),
        telltales=_telltales(header, table.get("telltales", [])),
        report=_report(header, table.get("report")),
        reported=reported,
        reported_date=date,
        backends=_backends(header, table.get("backends"), entry),
        devices=devices,
        topology=topology,
        env=env,
        timeout=seconds(header, "timeout", table.get("timeout", DEFAULT_TIMEOUT)),
    )


def hash_of(
    tree: ast.Module,
    dependencies: tuple[str, ...],
    env: dict[str, str],
    devices: int,
    topology: str | None,
) -> str:
    optional = filter(None, [topology, code.docstrings(tree)])
    return digest([code.canonical(tree), dependencies, env, devices, *optional])


def _read(path: Path) -> tuple[bytes, str]:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"can't be read: {error.strerror}", "Check the path.", path) from None
    if len(source) > MAX_BYTES:
        raise BadInput("is larger than 1 MB", "Cut it down to the lines that fail.", path)
    try:
        if b"\0" not in source:
            return source, _decoded(source)
    except (SyntaxError, UnicodeError):
        pass
    raise BadInput("is not text that Python can read", "Save it as UTF-8.", path)


def parse(path: Path, source: str | bytes) -> ast.Module:
    try:
        # An old script's escapes are no concern of the Python that runs the harness.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise BadInput(
            f"not valid Python {platform.python_version()}: {error.msg}",
            "Mend the syntax, or run bugmatrix on a Python that has it.",
            path,
            error.lineno,
        ) from None


def source_text(case: Case) -> str:
    return _decoded(case.source)


def _decoded(source: bytes) -> str:
    # The encoding is looked for line by line, and so only once the lines have their usual ends.
    return importlib.util.decode_source(re.sub(rb"\r\n?", b"\n", source))


def workaround_code(case: Case) -> str | None:
    """The function, after those of the case's own definitions that it uses."""
    if not case.has_workaround:
        return None
    text = source_text(case)
    tree = parse(case.path, text)
    assigned = (statement for statement in tree.body if "workaround" in bound_by(statement))
    workaround = code.functions(tree).get("workaround") or next(assigned)
    lines, parts = text.split("\n"), []
    for statement in [*needed_by(workaround, tree), workaround]:
        first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])
        parts.append(textwrap.dedent("\n".join(lines[first - 1 : statement.end_lineno])))
    return "\n\n".join(parts)


def _own_table(header: Header) -> dict[str, Any]:
    for key in header.table:
        if key not in _TOP_KEYS:
            hint = suggest(key, _TOP_KEYS, "The keys of a case go under [tool.bugmatrix].")
            raise header.error(f"unknown key `{key}`", hint, key)
    tools = header.table.get("tool", {})
    table = tools.get("bugmatrix", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise header.error("`tool.bugmatrix` is not a table", "Write [tool.bugmatrix].", "tool")
    for tool in tools:
        if tool != "bugmatrix" and (hint := suggest(tool.lower(), ["bugmatrix"], "")):
            raise header.error(f"unknown table `tool.{tool}`", hint, tool)
    for key in table:
        if key in _TOP_KEYS:
            raise header.error(
                f"`{key}` is misplaced", "Move it above [tool.bugmatrix].", "bugmatrix", key
            )
        if key not in _KEYS:
            hint = suggest(key, _KEYS, f"The keys are {', '.join(_KEYS)}.")
            raise header.error(f"unknown key `{key}`", hint, "bugmatrix", key)
    matrix = table.get("matrix")
    for axes in matrix if isinstance(matrix, list) else [matrix]:
        for key in _KEYS:
            if isinstance(axes, dict) and key in axes:
                hint = "Move it up, under [tool.bugmatrix]."
                raise header.error(f"`{key}` is inside the matrix", hint, "matrix", key)
    return table


def _report(header: Header, value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise header.error("`report` is not text", "Give its address or title in quotes.", "report")
    return value


def _is_grid(header: Header, table: dict[str, Any]) -> bool:
    if "grid" in table and (table["grid"] is not True or table.keys() & set(KINDS)):
        raise header.error(
            "`grid` is misused", "Write grid = true, and declare no symptom.", "grid"
        )
    return "grid" in table


def _telltales(header: Header, value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) and text for text in value):
        hint = 'Write telltales = ["namedtuple"].'
        raise header.error("`telltales` is not a list of texts", hint, "telltales")
    return tuple(value)


def _backends(header: Header, value: Any, entry: Entry) -> tuple[str, ...]:
    possible = [name for name in BACKENDS if entry == "computation" or name not in COMPILE_ONLY]
    if value is None:
        return tuple(possible)
    hint = f"List some of {', '.join(BACKENDS)}."
    if not isinstance(value, list) or not value:
        raise header.error("`backends` is not a list", hint, "backends")
    for name in value:
        if name not in BACKENDS:
            cause = f"unknown backend `{name}`"
            raise header.error(cause, suggest(str(name).lower(), BACKENDS, hint), "backends")
    if usable := [name for name in dict.fromkeys(value) if name in possible]:
        return tuple(usable)
    hint = "Define computation(), which returns a function and a tuple of its arguments."
    raise header.error(f"{value[0]} has nothing to compile", hint, "backends")


def read_topology(header: Header, value: Any) -> str | None:
    if value is not None and not re.fullmatch(r"\w+:\d+(x\d+)+", str(value)):
        hint = 'Write the chip and the shape of the slice: topology = "v6e:2x2".'
        raise header.error("`topology` is not a TPU topology", hint, "topology")
    return str(value) if value else None


def read_devices(header: Header, value: Any) -> int:
    if type(value) is not int or value < 1:
        raise header.error("`devices` is not a count", "Write devices = 8.", "devices")
    return value


def read_env(header: Header, value: Any) -> dict[str, str]:
    if not isinstance(value, dict) or not all(
        re.fullmatch(r"\w+", name) and isinstance(text, str) and "\0" not in text
        for name, text in value.items()
    ):
        hint = 'Write env = { JAX_ENABLE_X64 = "1" }, with each value in quotes.'
        raise header.error("`env` is not a table of variables", hint, "env")
    return value
