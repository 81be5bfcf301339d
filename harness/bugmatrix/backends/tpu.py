"""The TPU chips of a Cloud TPU machine, which one process at a time holds together."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from bugmatrix.backends.base import Backend, Needs, Unit
from bugmatrix.backends.claims import claimed

_GOOGLE = "0x1ae0"
# Google's network and disk controllers have the same vendor.
_CHIPS = {
    "0x0027": "v2 or v3",
    "0x0056": "v4 lite",
    "0x005e": "v4",
    "0x0062": "v5p",
    "0x0063": "v5e",
    "0x006f": "v6e",
    "0x0076": "7x",
}


class Tpu(Backend, name="tpu", rank=3):
    platform = device = "tpu"
    resource = "TPU"
    inherited = ("TPU_", "NEXT_PLUGGABLE_DEVICE_", "TF_PLUGGABLE_DEVICE_")
    library_paths = ("TPU_LIBRARY_PATH", "TF_PLUGGABLE_DEVICE_LIBRARY_PATH")
    needs_network = True  # libtpu asks the metadata server how the chips are wired.

    def __init__(self, bus: Path = Path("/sys/bus/pci/devices")) -> None:
        self._bus = bus

    def absence(self) -> str | None:
        return None if self.units() else "this machine has no TPU on its PCI bus"

    def units(self) -> Sequence[Unit]:
        chips = []
        for device in self._bus.glob("*"):
            with contextlib.suppress(OSError, KeyError):
                if (device / "vendor").read_text().strip() == _GOOGLE:
                    chips.append(_CHIPS[(device / "device").read_text().strip()])
        return [Unit("TPU", f"{len(chips)} x {chips[0]}")] if chips else []

    def variables(self, case: Needs) -> dict[str, str]:
        return {
            "JAX_PLATFORMS": "tpu,cpu",  # Host callbacks need the CPU.
            "JAX_PLATFORM_NAME": "tpu",
            "CUDA_VISIBLE_DEVICES": "-1",
        }

    @contextlib.contextmanager
    def claim(self, case: Needs) -> Iterator[dict[str, str]]:
        with claimed(self.units(), 1):
            yield {}
