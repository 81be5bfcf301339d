"""What a worker does: the cells of one environment, from a parcel that holds all that they need."""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bugmatrix import backends, cache, logs, subprocesses
from bugmatrix.environment.lock import Lock, write_lock
from bugmatrix.environment.lock_store import committed_path, known_lock
from bugmatrix.environment.spec import PLATFORM, Spec
from bugmatrix.errors import BadInput
from bugmatrix.runner.machine import fingerprint
from bugmatrix.runner.outcome_cache import probe_version
from bugmatrix.runner.runner import Job, Runner
from bugmatrix.storage import digest
from bugmatrix.verdict.outcome import Measurement, Untried

_LOG_SENT = 200_000


class WorkRequest(Struct):
    jobs: list[Job]
    lock: Lock | None  # Without one, the worker resolves the environment.
    wheels: dict[str, bytes]  # of the pins that come from a path


class Reply(Struct):
    worker: str
    measured: dict[str, Measurement] = {}  # by the id of the cell
    untried: dict[str, Untried] = {}
    refusal: str = ""
    lock: Lock | None = None
    log: str = ""
    machine: str = ""  # what `machine_name` gives on the worker


def make() -> str:
    """Outcomes can share a record only if they come from the same probe on the same platform."""
    return f"{PLATFORM}, probe {probe_version()[:8]}"


def machine_name() -> str:
    """Return a name that two machines share if their CPUs give the same outcomes."""
    return digest(fingerprint(backends.ALL["cpu"]))


def work(wanted_make: str, parcel: bytes) -> bytes:
    import distributed

    address = distributed.get_worker().address
    try:
        if make() != wanted_make:
            hint = "Install the same bugmatrix everywhere."
            raise BadInput(f"its bugmatrix ({make()}) is not the client's ({wanted_make})", hint)
        reply = _work(address, msgspec.json.decode(parcel, type=WorkRequest))
    except (BadInput, OSError) as error:
        reply = Reply(address, refusal=" ".join(str(error).split()))
    return msgspec.json.encode(reply)


def _work(address: str, parcel: WorkRequest) -> Reply:
    with subprocesses.scratch() as root, logs.to_file(root / "log") as log:
        spec = _unpack(parcel, root)
        reply = Reply(address, machine=machine_name())
        with contextlib.closing(Runner()) as runner:
            for job in parcel.jobs:
                if _is_cancelled():
                    break
                case = replace(job.cell.case, file=str(root / job.cell.case.path.name))
                moved = replace(job, cell=replace(job.cell, case=case, spec=spec))
                if isinstance(seen := _measure(runner, moved), Measurement):
                    reply.measured[job.cell.id] = seen
                else:
                    reply.untried[job.cell.id] = seen
        reply.lock = known_lock(spec, root)
        if log.exists():
            reply.log = log.read_text(errors="replace")[-_LOG_SENT:]
        return reply


def _unpack(parcel: WorkRequest, root: Path) -> Spec:
    """Make a project that has the lock, so that the runner finds it as it would any other."""
    cache.disk_budget(), cache.memory_limit()  # A bad size is this worker's fault, not a cell's.
    spec = parcel.jobs[0].cell.spec
    wheels = {name: root / Path(path).name for name, path in spec.wheels.items()}
    for name, path in wheels.items():
        path.write_bytes(parcel.wheels[name])
    if parcel.lock:
        write_lock(committed_path(spec, root), parcel.lock)
    return replace(spec, wheels={name: str(path) for name, path in wheels.items()})


def _measure(runner: Runner, job: Job) -> Measurement | Untried:
    # Here that is a mishap: the worker has declared a device that it doesn't have.
    if reason := backends.ALL[job.cell.backend].absence():
        return Untried(f"on its worker, {reason}")
    return runner.measure(job)


def _is_cancelled() -> bool:
    """Dask can't stop a task that has begun, so the task looks whether it is still wanted."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is None or task.state == "cancelled"
