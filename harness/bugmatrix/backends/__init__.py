"""The kinds of device that a case can run on or be compiled for. Each module here adds one."""

import importlib
import pkgutil

from bugmatrix.backends.base import DEFINED, Backend
from bugmatrix.backends.cpu import Cpu
from bugmatrix.errors import BadInput, Unavailable, suggest

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

ALL = {each.name: each() for each in sorted(DEFINED, key=lambda each: each.rank)}
DEFAULT = Cpu.name  # Every machine has it, so the output leaves its name out.


def compiles_only(name: str) -> bool:
    """Return whether a backend runs nothing. A record may name one that this release lacks."""
    return name in ALL and ALL[name].compiler is not None


def absent() -> dict[str, str]:
    """Return the backends that this machine can't use, each with the reason."""
    return {name: reason for name, backend in ALL.items() if (reason := backend.absence())}


def check_name(name: str) -> str:
    if name not in ALL:
        hint = suggest(name.lower(), ALL, f"The backends are {', '.join(ALL)}.")
        raise BadInput(f"unknown backend `{name}`", hint)
    return name


def here(name: str) -> Backend:
    """Return a backend, or raise Unavailable if this machine can't use it."""
    if reason := ALL[name].absence():
        raise Unavailable(reason, impossible=True)
    return ALL[name]
