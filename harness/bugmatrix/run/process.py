"""The harness's end of a probe: starting it in a clean setting, and giving it jobs."""

import contextlib
import os
import select
import shutil
import signal
import site
import subprocess
import tempfile
from pathlib import Path

import msgspec

from bugmatrix import cache, children
from bugmatrix.backends.base import Backend
from bugmatrix.case.model import Case
from bugmatrix.errors import Unavailable
from bugmatrix.run.proof import Proof
from bugmatrix.run.reading import Ending, Report, read_outcome
from bugmatrix.verdict.outcome import Outcome

IMPORT_LIMIT = 300.0

# The probe is found by its folder, leaves no bytecode there, and then gets out of the case's way.
# What it imports does leave bytecode: some interpreters come with none for their own library.
_BOOT = """
import sys
from importlib.machinery import FileFinder, SourceFileLoader
class Loader(SourceFileLoader):
    def set_data(self, *_, **__): pass
sys.path[0] = sys.argv[1]
for folder in (sys.argv[1], sys.argv[1] + "/probe"):
    sys.path_importer_cache[folder] = FileFinder(folder, (Loader, [".py"]))
from probe.server import main
del sys.path[0], sys.modules["probe"]
main()
"""
_VARIABLES = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "JAX_TRACEBACK_FILTERING": "off",
}
# Where the network can't be cut off, these stop most calls to a cloud's metadata address.
_OFFLINE = {"NO_GCE_CHECK": "true", "TPU_SKIP_MDS_QUERY": "1"}
# They describe the machine: on some processors old OpenBLAS computes wrong values without them.
_INHERITED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Target(msgspec.Struct, frozen=True):
    """What the probe has to know to put a case on its backend."""

    backend: str
    libraries: tuple[str, ...]
    devices: int
    topology: str
    early: bool = False  # Prove the device before the case runs, and not after.


class Run(msgspec.Struct, frozen=True):
    outcome: Outcome
    proof: Proof
    is_void: bool


class Probe:
    """A process in an environment. Until it has imported something, it stands for a new one."""

    def __init__(
        self, python: Path, variables: dict[str, str], backend: Backend, as_is: bool, log: Path
    ) -> None:
        self._log, self._python, self._heard = log, python, 0
        with contextlib.ExitStack() as stack:
            self._folder = stack.enter_context(children.scratch())
            for name in ("home", "tmp", "work"):
                (self._folder / name).mkdir()
            with (self._folder / "noise").open("wb") as noise:
                self._process = children.start(
                    [python, "-c", _BOOT, Path(__file__).parent],
                    cwd=self._folder / "work",
                    env=self._surroundings(backend, as_is) | variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=noise,
                    bufsize=0,
                )
            stack.callback(self._stop)
            answer = self._ask(not backend.needs_network, IMPORT_LIMIT)
            self._log_noise("the probe")
            if not answer:
                raise Unavailable(f"the probe doesn't start in {python}")
            self._cleanup = stack.pop_all()
        self.is_alive, self.isolated = True, msgspec.json.decode(answer, type=bool)
        self._masks = self._environment_masks()

    def reach(self, modules: tuple[str, ...]) -> str:
        """Import some more. The answers are those of probe/imports.py."""
        answer = self._ask(modules, IMPORT_LIMIT)
        self._log_noise(f"import {', '.join(modules)}")
        return msgspec.json.decode(answer, type=str) if answer else "failed"

    def _log_noise(self, heading: str) -> None:
        with (self._folder / "noise").open("rb") as noise:
            noise.seek(self._heard)
            if said := noise.read(64000):
                heading = f"{heading} in {self._python}"
                cache.append_log(self._log, heading, said.decode(errors="replace"))
            self._heard = noise.seek(0, os.SEEK_END)

    def _surroundings(self, backend: Backend, as_is: bool) -> dict[str, str]:
        # An interpreter that we didn't build may need the machine's own paths to run at all.
        starts = (*_INHERITED, *backend.inherited, *(["LD_LIBRARY_PATH"] if as_is else []))
        inherited = {name: value for name, value in os.environ.items() if name.startswith(starts)}
        for name in () if as_is else backend.libraries:
            inherited.pop(name, None)
        own = {
            "PATH": f"{self._python.parent}:/usr/bin:/bin",
            "HOME": str(self._folder / "home"),
            "TMPDIR": str(self._folder / "tmp"),
        }
        if as_is:
            own |= {"PYTHONUSERBASE": site.getuserbase(), "PYTHONDONTWRITEBYTECODE": "1"}
        return _VARIABLES | ({} if backend.needs_network else _OFFLINE) | own | inherited

    def run(self, case: Case, entry: str, target: Target, heading: str) -> Run:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        try:
            for name in ("home", "tmp", "work"):
                (folder / name).mkdir()
            (folder / "case.py").write_bytes(case.source)
            job = {
                "folder": str(folder),
                "entry": entry,
                "form": case.entry,
                "target": target,
                "time_limit": case.time_limit,
                "import_limit": IMPORT_LIMIT,
                "memory_limit": cache.memory_limit(),
            }
            answer = self._ask(job, None)
            if not answer:
                self.is_alive = False
                self._kill_orphans()
                raise Unavailable("the probe died while it ran the case")
            ending = msgspec.json.decode(answer, type=Ending)
            if ending.output:
                cache.append_log(self._log, heading, ending.output)
            importing, report = (folder / "importing").exists(), _report(folder)
            outcome = read_outcome(case, ending, report, importing, self._paths(folder))
            return Run(outcome, _proof(folder), bool(report and report.is_void))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _paths(self, job: Path) -> dict[str, str]:
        paths = {f"{job}/case.py": "case.py", f"{job.name}/case.py": "case.py"}
        for folder in (job, self._folder):
            paths |= {f"{folder}/home": "<home>", f"{folder}/work": "<work>", str(folder): "<tmp>"}
        return paths | self._masks

    def _environment_masks(self) -> dict[str, str]:
        paths: dict[str, str] = {}
        for prefix in {self._python.parents[1], self._python.resolve().parents[1]} - {Path("/")}:
            for library in prefix.glob("lib/python3*/"):
                paths |= {f"{library}/": "", f"{library}/site-packages/": ""}
            if prefix.is_relative_to(cache.root()):
                paths[str(prefix)] = "<environment>"
        return paths

    def _ask(self, question: object, patience: float | None) -> bytes:
        """The answer, or nothing if the probe has died or hangs."""
        assert self._process.stdin
        assert self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(msgspec.json.encode(question) + b"\n")
        answer, output = b"", select.poll()  # select() fails with many files open.
        output.register(self._process.stdout)
        while not answer.endswith(b"\n"):
            if not output.poll(patience and patience * 1000):
                return b""
            if not (data := self._process.stdout.read(1 << 16)):
                return b""
            answer += data
        return answer

    def _kill_orphans(self) -> None:
        """What a case started outlives a probe that was killed. Its home gives it away."""
        for variables in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if b"HOME=" + bytes(self._folder) + b"/" in variables.read_bytes():
                    os.kill(int(variables.parent.name), signal.SIGKILL)

    def _stop(self) -> None:
        with self._process:  # closes the pipes, and waits
            self._process.terminate()
            assert self._process.stdout
            ending = select.poll()  # Popen's own wait would sleep for longer than the probe takes.
            ending.register(self._process.stdout, select.POLLHUP)
            ending.poll(2000)
            self._process.kill()

    def close(self) -> None:
        self._cleanup.close()


def _proof(folder: Path) -> Proof:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        proof = msgspec.json.decode((folder / "proof.json").read_bytes(), type=Proof)
        # An earlier proof is no good if the process has died or hung in a later one.
        if not (proof.devices and (folder / "proving").exists()):
            return proof
    return Proof()


def _report(folder: Path) -> Report | None:
    try:
        return msgspec.json.decode((folder / "report.json").read_bytes(), type=Report)
    except FileNotFoundError:
        if shutil.disk_usage(folder).free < 1 << 16:
            raise Unavailable("the disk is full") from None
        return None
    except msgspec.DecodeError:
        raise Unavailable("the probe's report was cut short, perhaps by a full disk") from None
