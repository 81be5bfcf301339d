"""The kinds of device that a case can run on or be compiled for, one module each."""

from bugmatrix.backends.base import Backend
from bugmatrix.backends.cpu import Cpu
from bugmatrix.backends.gpu import Gpu
from bugmatrix.backends.gpu_lower import GpuLower
from bugmatrix.backends.tpu import Tpu
from bugmatrix.backends.tpu_compile import TpuCompile
from bugmatrix.case.model import BACKENDS
from bugmatrix.errors import BadInput, Unavailable, suggest

ALL: dict[str, Backend] = {
    "cpu": Cpu(),
    "gpu": Gpu(),
    "tpu": Tpu(),
    "tpu-compile": TpuCompile(),
    "gpu-lower": GpuLower(),
}


def absent() -> dict[str, str]:
    """Those that this machine can't use, with the reason."""
    return {name: reason for name, backend in ALL.items() if (reason := backend.absence())}


def check_name(name: str) -> str:
    if name not in BACKENDS:
        hint = suggest(name.lower(), BACKENDS, f"The backends are {', '.join(BACKENDS)}.")
        raise BadInput(f"unknown backend `{name}`", hint)
    return name


def here(name: str) -> Backend:
    """A backend that is about to be used on this machine."""
    if reason := ALL[name].absence():
        raise Unavailable(reason, impossible=True)
    return ALL[name]
