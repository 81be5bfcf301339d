"""From the lock for the CPU to that for a device, which differs by the device's packages."""

import datetime

from msgspec.structs import replace

from bugmatrix.environment.accelerators import DevicePackages, kits_for
from bugmatrix.environment.build import downloads_mutex, interpreter
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.resolution import solver, undated
from bugmatrix.environment.rules import rules
from bugmatrix.environment.spec import Spec
from bugmatrix.environment.tools import archive, uv
from bugmatrix.errors import Unavailable
from bugmatrix.storage import locked


def add_device_packages(spec: Spec, plain: Lock) -> Lock:
    if plain.conflict:
        return plain
    kits = kits_for(spec, plain.packages)
    if not any(kit.add for kit in kits):
        return plain
    pages = tuple(sorted({*plain.archive, *(kit.archive for kit in kits if kit.archive)}))
    no_packages = f"no {str(spec.kit).upper()} packages go with {spec.plain}"
    with locked(downloads_mutex(), shared=True), interpreter(plain.conda) as python:
        try:
            solution = solver.solve(_request(spec, plain, kits, pages), python)
        except uv.NoSolution as error:
            raise Unavailable(f"{no_packages}: {error}", impossible=True) from None
        except Unavailable as error:
            refused = solver.refused_package(error)
            if refused and refused[0] not in plain.packages:
                raise solver.refusal(*refused) from None
            raise
    replaced = {kit.instead_of for kit in kits}
    packages = {each.name: each for each in plain.pypi if each.name not in replaced}
    packages = {each.name: each for each in solution.packages} | packages
    equipped = replace(plain, archive=pages, pypi=tuple(packages[n] for n in sorted(packages)))
    # An extra that a release doesn't have is no error to uv.
    if equipped.packages == plain.packages:
        raise Unavailable(no_packages, impossible=True)
    return undated.mark(equipped, solution.undated)


def _request(
    spec: Spec, plain: Lock, kits: list[DevicePackages], pages: tuple[str, ...]
) -> uv.Request:
    versions = plain.packages
    repairs = rules().repairs_for(versions)
    added = [text.format_map(versions) for kit in kits for text in kit.add]
    local = [uv.requirement(name, versions[name], spec.wheels) for name in spec.wheels]
    absent = [name for repair in repairs for name in repair.drop if name not in versions]
    replaced = {kit.instead_of for kit in kits}
    return uv.Request(
        requirements=added + local,
        as_of=datetime.datetime.fromisoformat(plain.as_of) if plain.as_of else None,
        other_dates=dict.fromkeys([*versions, *spec.held]),
        constraints=[f"{name}=={version}" for name, version in (spec.held | versions).items()],
        dropped=absent + [name for name in plain.conda_provides if name not in replaced],
        only_binary=[name for repair in repairs for name in repair.only_binary],
        links=archive.links(pages),
    )
