"""Finding the TPU chips of a machine."""

import contextlib
from pathlib import Path
from typing import List, Union

from .claims import Unit

BUS = Path("/sys/bus/pci/devices")
_GOOGLE = "0x1ae0"
# As jax 0.12.2 has them in `_src/hardware_utils.py`. Google's network and disk controllers have
# the same vendor.
_CHIPS = {
    "0x0027": "v2 or v3",
    "0x0056": "v4 lite",
    "0x005e": "v4",
    "0x0062": "v5p",
    "0x0063": "v5e",
    "0x006f": "v6e",
    "0x0076": "7x",
    "0x0083": "8i",
    "0x007c": "8t",
}


def find(bus: Path = BUS) -> Union[List[Unit], str]:
    """Return all the chips as one unit, or why there is none."""
    chips = []
    for device in bus.glob("*.0"):  # A chip may have further functions.
        with contextlib.suppress(OSError, KeyError):
            if (device / "vendor").read_text().strip() == _GOOGLE:
                chips.append(_CHIPS[(device / "device").read_text().strip()])
    if not chips:
        return "this machine has no TPU on its PCI bus"
    return [Unit("TPU", f"{len(chips)} x {chips[0]}")]
