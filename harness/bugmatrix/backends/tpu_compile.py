"""The real TPU compiler, from libtpu, for a topology that is only described. Nothing runs."""

import math
import platform
import sys

from bugmatrix.backends.base import Needs
from bugmatrix.backends.cpu import Cpu

_SLICES = [(2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16)]


class TpuCompile(Cpu, name="tpu-compile", rank=4):
    platform = device = "tpu"
    compiler = "for_tpu"

    def topology(self, case: Needs) -> str:
        """Return the case's own topology, or else the smallest slice of v5e with its devices."""
        x, y = next((each for each in _SLICES if math.prod(each) >= case.devices), _SLICES[-1])
        return case.topology or f"v5e:{x}x{y}"

    def absence(self) -> str | None:
        is_built = (sys.platform, platform.machine()) == ("linux", "x86_64")
        return None if is_built else "libtpu exists only for Linux on x86-64"

    def variables(self, case: Needs) -> dict[str, str]:
        return super().variables(case) | {
            # What libtpu would otherwise ask the metadata server. The topology overrules them.
            "TPU_ACCELERATOR_TYPE": "v5litepod-4",
            "TPU_WORKER_HOSTNAMES": "localhost",
            # It takes no chip, so it need not keep other processes out.
            "ALLOW_MULTIPLE_LIBTPU_LOAD": "1",
            "TPU_LOG_DIR": "disabled",
        }
