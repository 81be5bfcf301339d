"""`bugmatrix envs`: list, lock, enter and prune environments."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from packaging.version import Version

from bugmatrix import backends, cache
from bugmatrix.case.find import find_case, find_cases
from bugmatrix.cells import Cell, Overrides, cells_of
from bugmatrix.cli.flags import Cases, Json, With, pins_of
from bugmatrix.environment import eviction
from bugmatrix.environment.lock_store import commit_lock, committed_path, new_lock, obtain_lock
from bugmatrix.environment.provide import provide
from bugmatrix.errors import BadInput, Exit, Unavailable, shown
from bugmatrix.execution.plan import check_releases, ruled_out
from bugmatrix.execution.saving import check_writable
from bugmatrix.python_api.arguments import read_overrides
from bugmatrix.python_api.header_keys import amend
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.render.text import count

envs = App(name="envs", help="List, lock, enter and prune environments.")


@envs.default
@envs.command(name="list")
def list_environments(*, json: Json = False) -> None:
    """List the environments that are built, the most recently used first."""
    stored, used, budget = eviction.stored()[::-1], eviction.usage(), cache.disk_budget()
    if json:
        listed = [
            {
                "name": each.built.name,
                "path": str(each.folder),
                "python": each.built.lock.python,
                "packages": each.built.lock.packages,
            }
            for each in stored
        ]
        print_document({"environments": listed, "bytes": used, "budget": budget})
        return
    screen = Screen(sys.stdout)
    for each in stored:
        day = time.strftime("%Y-%m-%d", time.localtime(each.last_used))
        screen.paragraph(f"{day}  Python {each.built.lock.python:<8} {each.built.name}", hanging=28)
    screen.line(f"{count(len(stored), 'environment')}, {used / 1e9:.1f} GB of {budget / 1e9:g} GB")
    screen.line(f"Cache: {cache.root()}")


@envs.command
def lock(
    *cases: Cases,
    pins: With = None,
    backend: list[str] | None = None,
    refresh: bool = False,
    json: Json = False,
) -> int:
    """Write the lock of every cell that has none, and install none of its packages.

    Parameters
    ----------
    backend
        Lock for this backend, present or not. By default, for those that need no device.
    refresh
        Resolve again where there is a lock, as after a change to the repairs.
    """
    found = find_cases(cases, headerless=bool(pins))
    for case in found:
        check_writable(case)
    screen = Screen(sys.stderr if json else sys.stdout)
    with read_overrides(pins_of(pins), None) as overrides:
        if overrides.wheels:
            raise BadInput("a path can't be locked", "Write --with PKG==VERSION.")
    found = [amend(case, {}, overrides.pins) for case in found]
    chosen = [backends.check_name(name) for name in backend or ()]
    names = chosen or [name for name, each in backends.ALL.items() if not each.resource]
    cells = [
        cell
        for name in names
        for case in found
        for cell in cells_of(case, name, overrides)
        if name in case.backends and (chosen or not ruled_out(cell))
    ]
    # A lock that doesn't fit its pins is refused wherever it is read, and --refresh replaces it.
    check_releases([cell for cell in cells if not (refresh and _is_committed(cell))], overrides)
    locks = []
    for path, cell in {committed_path(cell.spec, cell.root): cell for cell in cells}.items():
        reason = None
        try:
            new = (new_lock if refresh else obtain_lock)(cell.spec, cell.root)
            if new.undated:
                raise Unavailable("the index gives no upload times, so it can't be locked")
            state = "written" if commit_lock(cell.spec, cell.root, new) else "unchanged"
        except Unavailable as error:
            state, reason = "unavailable", str(error)
        screen.paragraph(f"{state:<12} {cell.spec}{f': {reason}' if reason else ''}", hanging=13)
        locks.append({"name": str(cell.spec), "path": str(path), "state": state, "reason": reason})
    if json:
        print_document({"locks": locks})
    return Exit.UNTRIED if any(each["reason"] for each in locks) else Exit.OK


def _is_committed(cell: Cell) -> bool:
    return committed_path(cell.spec.plain, cell.root).is_file()


@envs.command
def shell(
    case: Cases,
    /,
    *command: Annotated[str, Parameter(help="After `--`, a command to run in place of a shell.")],
    pins: With = None,
    backend: Annotated[str, Parameter(help="Take the packages and variables of this one.")] = "cpu",
) -> int:
    """Open a shell in the environment of a cell."""
    backends.here(backends.check_name(backend))
    screen = Screen(sys.stderr)
    with read_overrides(pins_of(pins), None) as overrides:
        cell = _one_cell(case, backend, overrides, screen)
        with provide(cell.spec, cell.root) as environment:
            if environment.python is None:
                assert environment.lock
                raise Unavailable(f"the pins exclude each other: {environment.lock.conflict}")
            if not command:
                _greet(screen, cell, environment.versions["python"])
            return _enter(cell, environment.python, list(command))


def _one_cell(name: str, backend: str, overrides: Overrides, screen: Screen) -> Cell:
    case = amend(find_case(name, headerless=bool(overrides.pins)), {}, overrides.pins)
    # A cell of the matrix that has those pins comes before one that is made to have them.
    own = cells_of(case, backend)
    fitting = [cell for cell in own if overrides.pins.items() <= cell.spec.pins.items()]
    cells = fitting if fitting and not overrides.wheels else cells_of(case, backend, overrides)
    cell = max(cells, key=lambda each: [Version(version) for version in each.spec.pins.values()])
    check_releases([cell], overrides)
    if len(cells) > 1:
        screen.paragraph(f"The newest of {len(cells)} cells is {cell.spec}. --with picks another.")
    return cell


def _greet(screen: Screen, cell: Cell, python: str) -> None:
    case = cell.case
    name = shown(case.path)
    path = shlex.quote(f"./{name}" if name.startswith("-") else name)
    literal = '"' + name.encode("unicode_escape").decode().replace('"', r"\"") + '"'
    call = shlex.quote(f'import runpy; runpy.run_path({literal})["{case.entry}"]()')
    screen.paragraph(f"{cell.spec}, on Python {python}. `exit` leaves.", style="bold")
    screen.paragraph("Its files are shared with other environments: read them, don't edit them.")
    screen.line(f"To run the case: python {path if case.entry == 'script' else f'-c {call}'}")


def _enter(cell: Cell, python: Path, command: list[str]) -> int:
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    variables |= cell.variables | cell.case.warning_variables
    variables["VIRTUAL_ENV"] = str(python.parents[1])
    variables["PATH"] = f"{python.parent}:{os.environ.get('PATH', os.defpath)}"
    if not command:
        # Start-up files would put pyenv or conda in front of the environment again.
        program = os.environ.get("SHELL") or "/bin/sh"
        bare = {"bash": ["--norc"], "zsh": ["--no-rcs"], "fish": ["--no-config"]}
        command = [program, *bare.get(Path(program).name, [])]
        variables["PS1"] = "(bugmatrix) $ "
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the shell's.
    try:
        status = subprocess.run(command, env=variables, check=False).returncode
    except OSError as error:
        raise BadInput(
            f"`{command[0]}` can't be run: {error.strerror}", "Check its name."
        ) from None
    return status if status >= 0 else 128 - status


@envs.command
def prune(
    *, everything: Annotated[bool, Parameter(name="--all")] = False, json: Json = False
) -> None:
    """Remove the least recently used environments until the cache is within its budget.

    Parameters
    ----------
    everything
        Remove every environment that is not in use, and all downloads.
    """
    removed = [e.built.name for e in eviction.prune(0 if everything else cache.disk_budget())]
    if json:
        print_document({"removed": removed, "bytes": eviction.usage()})
        return
    screen = Screen(sys.stdout)
    for name in removed:
        screen.paragraph(f"removed {name}")
    screen.line(
        f"{count(len(removed), 'environment')} removed, {eviction.usage() / 1e9:.1f} GB left"
    )
