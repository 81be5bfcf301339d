"""What `environments/accelerators.toml` knows, and the choice of a device's packages. Pure."""

import functools
from collections.abc import Collection

from packaging.requirements import Requirement

from bugmatrix import libraries as known
from bugmatrix.case.model import Pins
from bugmatrix.environment.rules import FOLDER, Data, meets, read_data
from bugmatrix.environment.spec import Spec
from bugmatrix.environment.tools import archive
from bugmatrix.errors import Unavailable


class DevicePackages(Data, frozen=True):
    device: str
    when: str
    reason: str
    add: tuple[str, ...] = ()
    instead_of: str | None = None
    archive: str | None = None  # the page of Google's archive that it needs


class InfrastructureError(Data, frozen=True):
    backends: tuple[str, ...]
    reason: str
    lasting: bool = False
    texts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class Accelerators(Data, frozen=True):
    kit: tuple[DevicePackages, ...]
    trouble: tuple[InfrastructureError, ...]


@functools.cache
def accelerators() -> Accelerators:
    return read_data(FOLDER / "accelerators.toml", Accelerators)


def libraries(named: Collection[str], installed: Collection[str] = ()) -> list[known.Library]:
    return [known.get(name) for name in known.runtimes(named, installed)]  # TRANSITIONAL


def kits_for(spec: Spec, versions: Pins) -> list[DevicePackages]:
    """One for each library of an environment that has these versions."""
    if found := known.runtimes(spec.names, versions):
        return [_kit(runtime, str(spec.kit), versions) for runtime in found]
    runtimes = " nor ".join(name for name in known.names() if known.computing_with(name))
    raise Unavailable(f"it computes with neither {runtimes}", impossible=True)


def extras_of(spec: Spec) -> set[str]:
    """The extras through which an environment may have got its device's packages."""
    added = [text for kit in accelerators().kit if kit.device == spec.kit for text in kit.add]
    return {extra for text in added for extra in Requirement(text.partition("==")[0]).extras}


def check_pins(spec: Spec) -> None:
    """Raise Unavailable where the pins alone, with no index asked, rule out the device."""
    for runtime in known.runtimes(spec.names) if spec.kit else ():
        if runtime in spec.pins:
            _kit(runtime, str(spec.kit), spec.pins)


def _kit(runtime: str, device: str, versions: Pins) -> DevicePackages:
    packages = known.computing_with(runtime)
    name = next((name for name in packages if name in versions), runtime)
    release = f"{name} {versions[name]}" if name in versions else name
    for kit in accelerators().kit:
        is_its = kit.device == device and Requirement(kit.when).name in packages
        if is_its and meets(versions, kit.when):
            if kit.archive and not archive.address():
                reason = f"the {device.upper()} packages of {release} are {archive.ONLY_THERE}"
                raise Unavailable(reason, impossible=True)
            return kit
    raise Unavailable(f"{release} has no build for a {device.upper()}", impossible=True)
