"""The symptom that a header declares."""

import re
import signal
from typing import Any, get_args

from bugmatrix.case.header import Header
from bugmatrix.case.model import Symptom, SymptomKind
from bugmatrix.errors import suggest

KINDS: tuple[SymptomKind, ...] = get_args(SymptomKind)
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}


def read_symptom(header: Header, table: dict[str, Any]) -> Symptom | None:
    declared = [kind for kind in KINDS if table.get(kind, False) is not False]
    declared.sort(key=list(table).index)
    if len(declared) > 1:
        raise header.error(
            f"two symptoms, `{declared[0]}` and `{declared[1]}`",
            "Keep one. A second error is a second case.",
            declared[1],
        )
    kind = declared[0] if declared else None
    message = _message(header, table.get("message"), kind)
    match kind:
        case None:
            return None
        case "raises" | "warns":
            return Symptom(kind, _types(header, kind, table[kind], message), message)
        case "crashes":
            return Symptom(kind, _signals(header, table[kind]))
        case "hangs":
            return Symptom(kind, seconds=seconds(header, kind, table[kind]))
    if table[kind] is not True:
        raise header.error("`wrong_value` is not true", "Write wrong_value = true.", kind)
    return Symptom(kind, message=message)


def seconds(header: Header, key: str, value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < 10**9:
        raise header.error(f"`{key}` is not a number of seconds", f"Write {key} = 30.", key)
    return float(value)


def _message(header: Header, value: Any, kind: SymptomKind | None) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or not value.replace("...", "").strip():
        raise header.error(
            "`message` holds no text", "Quote a part of the error's message.", "message"
        )
    if kind not in ("raises", "warns", "wrong_value"):
        raise header.error(
            "`message` needs an error or a warning to belong to",
            'Declare one, like raises = "ValueError", or remove `message`.',
            "message",
        )
    return value


def _types(header: Header, key: str, value: Any, message: str | None) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    if not names or not all(
        isinstance(name, str) and re.fullmatch(r"[^\W\d]\w*(\.\w+)*", name) for name in names
    ):
        raise header.error(
            f"`{key}` is not the name of a type",
            f'Give the type alone, like {key} = "TypeError". Its text goes in `message`.',
            key,
        )
    if message is None and _IMPORT_ERRORS & {name.rpartition(".")[2] for name in names}:
        raise header.error(
            "an import error needs a `message`, or any broken environment would reproduce it",
            """Add one, like message = "cannot import name 'linear_util'".""",
            key,
        )
    return tuple(names)


def _signals(header: Header, value: Any) -> tuple[str, ...]:
    if value is True:
        return ()
    name = "SIG" + str(value).upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        hint = 'Write crashes = true, or crashes = "SIGSEGV".'
        raise header.error(
            f"`{value}` is not a signal", suggest(name, signal.Signals.__members__, hint), "crashes"
        )
    return (signal.Signals[name].name,)
