"""The TPU chips of a Cloud TPU machine, which one process at a time holds together."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from bugmatrix import subprocesses
from bugmatrix.backends.base import Backend, Needs
from bugmatrix.portable import tpu
from bugmatrix.portable.claims import Unit, claimed


class Tpu(Backend, name="tpu", rank=3):
    platform = device = "tpu"
    resource = "TPU"
    # Those without `TPU_` in front are what GKE sets, and what jax's own tests pass on.
    inherited = (
        *("TPU_", "CHIPS_PER_HOST_BOUNDS", "HOST_BOUNDS", "VBAR_CONTROL_SERVICE_URL"),
        *("GCE_METADATA_IP", "NEXT_PLUGGABLE_DEVICE_", "TF_PLUGGABLE_DEVICE_"),
    )
    library_paths = ("TPU_LIBRARY_PATH", "TF_PLUGGABLE_DEVICE_LIBRARY_PATH")
    needs_network = True  # libtpu asks the metadata server how the chips are wired.

    def __init__(self, bus: Path = tpu.BUS) -> None:
        self._bus = bus

    def absence(self) -> str | None:
        return found if isinstance(found := tpu.find(self._bus), str) else None

    def units(self) -> Sequence[Unit]:
        return () if isinstance(found := tpu.find(self._bus), str) else found

    def variables(self, case: Needs) -> dict[str, str]:
        return {
            "JAX_PLATFORMS": "tpu,cpu",  # Host callbacks need the CPU.
            "JAX_PLATFORM_NAME": "tpu",
            "CUDA_VISIBLE_DEVICES": "-1",
        }

    @contextlib.contextmanager
    def claim(self, case: Needs) -> Iterator[dict[str, str]]:
        with claimed(self.units(), 1, subprocesses.check_running):
            yield {}
