"""How to have a recorded cell again: all its versions, and the command that runs it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bugmatrix import project
from bugmatrix.case.model import BACKENDS, Case, Pins
from bugmatrix.cells import Overrides, spec_of
from bugmatrix.environment.lock_store import committed_lock
from bugmatrix.errors import command_line
from bugmatrix.record.model import Entry


class Reruns:
    def __init__(self, cases: Sequence[Case]) -> None:
        self.environments: dict[str, Pins] = {}  # those that were asked for, by their lock
        self._missing: set[str] = set()
        slugs = Counter(case.slug for case in cases)
        self._names = {case.file: _name(case, slugs[case.slug] == 1) for case in cases}

    def locked(self, case: Case, entry: Entry) -> Pins | None:
        """None unless the very lock that the cell ran on is committed."""
        is_new = entry.lock not in self.environments and entry.lock not in self._missing
        if entry.lock and is_new and entry.backend in BACKENDS:
            spec = spec_of(case, entry.pins, entry.backend, Overrides())
            lock = committed_lock(spec, project.owning(case.path), entry.platform)
            if lock and lock.python and lock.digest == entry.lock:
                self.environments[entry.lock] = {"python": lock.python} | lock.packages
            else:
                self._missing.add(entry.lock)
        return self.environments.get(entry.lock or "")

    def run(self, case: Case, entry: Entry) -> str:
        is_locked = entry.source != "interpreter"
        words = flags_for(case, entry.pins) if is_locked else ["--python", "current"]
        return command_line(
            "run", [self._names[case.file]], *words, "--backend", entry.backend, "--fresh"
        )

    def bisect(self, case: Case, package: str, ends: tuple[str, str], held: Pins, on: str) -> str:
        words = ["--package", package, "--from", ends[0], "--to", ends[1], *with_flags(held)]
        return command_line("bisect", [self._names[case.file]], *words, "--backend", on, "--record")


def flags_for(case: Case, pins: Pins) -> list[str]:
    """Return the flags with which `run` takes just the cell that has these pins."""
    axes = {name for table in case.matrix or [case.reported] for name in table}
    return with_flags(pins) if axes <= pins.keys() else [*with_flags(pins), "--no-matrix"]


def public_path(case: Case) -> str:
    """Within its project, so that nothing of this machine is published."""
    return case.path.relative_to(project.owning(case.path)).as_posix()


def _name(case: Case, is_unique: bool) -> str:
    path = public_path(case)
    has_slug = is_unique and Path(path).parts[0] == "cases" and not case.slug.startswith("-")
    return case.slug if has_slug else f"./{path}"


def with_flags(pins: Pins) -> list[str]:
    return [word for name, version in pins.items() for word in ("--with", f"{name}=={version}")]
