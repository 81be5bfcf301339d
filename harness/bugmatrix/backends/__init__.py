"""The kinds of device that a case can run on, one module each."""

from typing import Protocol

from bugmatrix.backends.cpu import Cpu
from bugmatrix.case.model import BACKENDS, Case
from bugmatrix.errors import BadInput, Unavailable, suggest


class Backend(Protocol):
    def absence(self) -> str | None:
        """Why this machine can't use the backend, if it can't."""

    def variables(self, case: Case) -> dict[str, str]:
        """The variables that put a case on the device. They win over the case's own."""


_IMPLEMENTED: dict[str, Backend] = {"cpu": Cpu()}


def present() -> list[str]:
    return [name for name, backend in _IMPLEMENTED.items() if backend.absence() is None]


def check_name(name: str) -> str:
    if name not in BACKENDS:
        mend = suggest(name.lower(), BACKENDS, f"The backends are {', '.join(BACKENDS)}.")
        raise BadInput(f"unknown backend `{name}`", mend)
    return name


def get(name: str) -> Backend:
    if name not in _IMPLEMENTED:
        raise Unavailable(f"this release of bugmatrix has no {name} backend", impossible=True)
    if reason := _IMPLEMENTED[name].absence():
        raise Unavailable(reason, impossible=True)
    return _IMPLEMENTED[name]
