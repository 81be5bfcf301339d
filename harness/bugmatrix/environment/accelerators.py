"""What `environments/accelerators.toml` knows, and the choice of a device's packages. Pure."""

import functools
from collections.abc import Collection

from packaging.requirements import Requirement

from bugmatrix.case.model import Pins
from bugmatrix.environment.rules import FOLDER, Data, meets, read_data
from bugmatrix.environment.spec import Spec
from bugmatrix.environment.tools import archive
from bugmatrix.errors import Unavailable


class Library(Data, frozen=True):
    name: str
    packages: tuple[str, ...]
    unless: tuple[str, ...] = ()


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
    library: tuple[Library, ...]
    kit: tuple[DevicePackages, ...]
    trouble: tuple[InfrastructureError, ...]


@functools.cache
def accelerators() -> Accelerators:
    return read_data(FOLDER / "accelerators.toml", Accelerators)


def libraries(named: Collection[str], installed: Collection[str] = ()) -> list[Library]:
    """Those that a case computes with. Where it names none, the first that came with the rest."""

    def among(names: Collection[str]) -> list[Library]:
        return [
            library
            for library in accelerators().library
            if not set(names).isdisjoint(library.packages) and set(names).isdisjoint(library.unless)
        ]

    return among(named) or among(installed)[:1]


def kits_for(spec: Spec, versions: Pins) -> list[DevicePackages]:
    """One for each library of an environment that has these versions."""
    if found := libraries(spec.names, versions):
        return [_kit(library, str(spec.kit), versions) for library in found]
    known = " nor ".join(library.name for library in accelerators().library)
    raise Unavailable(f"it computes with neither {known}", impossible=True)


def extras_of(spec: Spec) -> set[str]:
    """The extras through which an environment may have got its device's packages."""
    added = [text for kit in accelerators().kit if kit.device == spec.kit for text in kit.add]
    return {extra for text in added for extra in Requirement(text.partition("==")[0]).extras}


def check_pins(spec: Spec) -> None:
    """Raise Unavailable where the pins alone, with no index asked, rule out the device."""
    for library in libraries(spec.names) if spec.kit else ():
        if library.name in spec.pins:
            _kit(library, str(spec.kit), spec.pins)


def _kit(library: Library, device: str, versions: Pins) -> DevicePackages:
    name = next((name for name in library.packages if name in versions), library.name)
    release = f"{name} {versions[name]}" if name in versions else name
    for kit in accelerators().kit:
        is_its = kit.device == device and Requirement(kit.when).name in library.packages
        if is_its and meets(versions, kit.when):
            if kit.archive and not archive.address():
                reason = f"the {device.upper()} packages of {release} are {archive.ONLY_THERE}"
                raise Unavailable(reason, impossible=True)
            return kit
    raise Unavailable(f"{release} has no build for a {device.upper()}", impossible=True)
