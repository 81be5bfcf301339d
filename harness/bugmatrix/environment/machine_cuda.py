"""Whether this machine has the CUDA or the driver that a lock for a GPU needs."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from bugmatrix import backends, cache, libraries
from bugmatrix.backends.gpu import Gpu, has_own_cuda
from bugmatrix.environment.accelerators import CudaNeed, accelerators
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.rules import meets
from bugmatrix.environment.spec import Spec
from bugmatrix.errors import Unavailable

_DRIVER = re.compile(r"libcuda\.so\.(\d{3,})\.")


def check_cuda(spec: Spec, lock: Lock) -> None:
    """Raise Unavailable if the machine lacks what a lock needs, before any of it is downloaded."""
    if spec.device != Gpu.device:
        return
    versions = libraries.with_builds(lock.packages)
    runtimes = libraries.runtimes(spec.names, versions)
    computing = {name for runtime in runtimes for name in libraries.computing_with(runtime)}
    for need in (each for each in accelerators().cuda if _applies(each, versions)):
        name = Requirement(need.when).name
        if need.driver and (found := _driver()) and found < need.driver:
            reason = f"its CUDA {need.version} needs NVIDIA's driver {need.driver} or later"
            raise Unavailable(f"{reason}, and this machine has {found}", impossible=True)
        missing = [each for each in need.libraries if each not in _libraries()]
        if missing and name in computing and not has_own_cuda(versions):
            reason = f"{name} {versions[name]} needs the machine's own CUDA {need.version}"
            lacks = f"the library path has no {' or '.join(missing)}"
            raise Unavailable(f"{reason}, and {lacks}", impossible=True)


def _applies(need: CudaNeed, versions: dict[str, str]) -> bool:
    if not meets(versions, need.when):
        return False
    return (Version(versions[Requirement(need.when).name]).local or "").startswith(need.build)


def _driver() -> int | None:
    """Return the driver's major version. NVIDIA's compatibility package brings a newer one."""
    listed = [unit.driver.partition(".")[0] for unit in backends.ALL[Gpu.name].units()]
    listed += [found[1] for found in map(_DRIVER.match, _on_the_path()) if found]
    return max((int(each) for each in listed if each.isdecimal()), default=None)


@cache.per_call
def _libraries() -> set[str]:
    """Return the names of the shared libraries that the loader can find."""
    known = ""
    with contextlib.suppress(OSError):
        known = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True).stdout.decode(
            "latin-1"
        )
    return {*re.findall(r"(?m)^\s+(\S+) \(", known), *_on_the_path()}


def _on_the_path() -> list[str]:
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return [file.name for folder in folders for file in Path(folder).glob("lib*")]
