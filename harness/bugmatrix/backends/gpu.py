"""NVIDIA GPUs. A case sees only those that it has to itself."""

import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from bugmatrix.backends.base import Backend, Needs, Unit
from bugmatrix.backends.claims import claimed
from bugmatrix.errors import Unavailable

_TIMEOUT = 60


class Gpu(Backend, name="gpu", rank=2):
    platform = device = "gpu"
    resource = "GPU"
    # Containers put the driver on this path, and old releases find the machine's CUDA by these.
    inherited = ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH")

    def absence(self) -> str | None:
        return self._found if isinstance(self._found, str) else None

    def units(self) -> Sequence[Unit]:
        return () if isinstance(self._found, str) else self._found

    def share(self, case: Needs) -> int:
        return case.devices

    def variables(self, case: Needs) -> dict[str, str]:
        return {
            # A list would have to say `cuda`, which jax knows only from 0.3.11.
            "JAX_PLATFORMS": "",
            "JAX_PLATFORM_NAME": "gpu",
            # Otherwise each library takes most of the memory at once, and leaves the other none.
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        }

    @contextlib.contextmanager
    def claim(self, case: Needs) -> Iterator[dict[str, str]]:
        if case.devices > len(self.units()):
            reason = f"it needs {case.devices} GPUs, and this machine has {len(self.units())}"
            raise Unavailable(reason, impossible=True)
        with claimed(self.units(), case.devices) as units:
            yield {"CUDA_VISIBLE_DEVICES": ",".join(unit.id for unit in units)}

    @functools.cached_property
    def _found(self) -> list[Unit] | str:
        """The GPUs that `nvidia-smi` lists and the user leaves visible, or why there are none."""
        program = shutil.which("nvidia-smi")
        if program is None:
            return "this machine has no NVIDIA driver: nvidia-smi is not on the PATH"
        command = [program, "--query-gpu=uuid,name,driver_version", "--format=csv,noheader"]
        try:
            answer = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT
            )
        except (OSError, subprocess.TimeoutExpired):
            return "nvidia-smi doesn't answer"
        rows = [[part.strip() for part in line.split(",")] for line in answer.stdout.splitlines()]
        units = [Unit(row[0], ", ".join(row[1:-1]), row[-1]) for row in rows if len(row) >= 3]
        if answer.returncode or not units:
            said = " ".join((answer.stdout + answer.stderr).split())[:200]
            return f"nvidia-smi finds no GPU{f': {said}' if said else ''}"
        chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
        if chosen is None:
            return units
        return _visible(units, chosen) or f"CUDA_VISIBLE_DEVICES={chosen} hides every GPU"


def _visible(units: list[Unit], chosen: str) -> list[Unit]:
    """Apply CUDA_VISIBLE_DEVICES. An entry is an index or an id's start; a bad one ends it."""
    visible: list[Unit] = []
    for entry in map(str.strip, chosen.split(",")):
        if entry.startswith("MIG-"):  # a part of a GPU, which the command doesn't list
            fitting = [Unit(entry, units[0].kind, units[0].driver)]
        elif entry.isdecimal():
            fitting = units[int(entry) : int(entry) + 1]
        else:
            fitting = [unit for unit in units if entry and unit.id.startswith(entry)]
        if len(fitting) != 1:
            break
        visible += fitting
    return list(dict.fromkeys(visible))
