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

from bugmatrix import backends, cache
from bugmatrix.cells import Cell
from bugmatrix.cli.flags import Cases, Json, With, pins_of
from bugmatrix.environment.provide import provide
from bugmatrix.errors import BadInput, Exit, Unavailable, shown
from bugmatrix.python_api import envs as api
from bugmatrix.python_api.arguments import read_overrides
from bugmatrix.python_api.base import call
from bugmatrix.render.terminal.screen import Screen, print_document

_Backend = Annotated[str, Parameter(help="Take the packages and variables of this one.")]

envs = App(name="envs", help="List, lock, enter and prune environments.")


@envs.default
@envs.command(name="list")
def list_environments(*, json: Json = False) -> None:
    """List the environments that are built, the most recently used first."""
    result = api.envs()
    if json:
        print_document(result.to_dict())
        return
    screen = Screen(sys.stdout)
    for each in result.environments:
        day = time.strftime("%Y-%m-%d", time.localtime(each.last_used))
        screen.paragraph(f"{day}  Python {each.python:<8} {each.name}", hanging=28)
    screen.line(result.summary)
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
    screen = Screen(sys.stderr if json else sys.stdout)
    result = api.lock_envs(
        cases,
        pins=pins_of(pins),
        backend=backend or (),
        refresh=refresh,
        listener=lambda event: screen.paragraph(str(event), hanging=13),
    )
    if json:
        print_document(result.to_dict())
    return Exit.UNTRIED if any(each.reason for each in result.locks) else Exit.OK


@envs.command
def shell(
    case: Cases,
    /,
    *command: Annotated[str, Parameter(help="After `--`, a command to run in place of a shell.")],
    pins: With = None,
    backend: _Backend = backends.DEFAULT,
) -> int:
    """Open a shell in the environment of a cell."""
    backends.here(backends.check_name(backend))
    with call(logged=True), read_overrides(pins_of(pins), None) as overrides:
        cell = api.cell_to_enter(case, backend, overrides)
        with provide(cell.spec, cell.root) as environment:
            if environment.python is None:
                assert environment.lock
                raise Unavailable(f"the pins exclude each other: {environment.lock.conflict}")
            if not command:
                _greet(cell, environment.versions["python"])
            return _enter(cell, environment.python, list(command))


def _greet(cell: Cell, python: str) -> None:
    case, screen = cell.case, Screen(sys.stderr)
    name = shown(case.path)
    path = shlex.quote(f"./{name}" if name.startswith("-") else name)
    literal = '"' + name.encode("unicode_escape").decode().replace('"', r"\"") + '"'
    code = shlex.quote(f'import runpy; runpy.run_path({literal})["{case.entry}"]()')
    screen.paragraph(f"{cell.spec}, on Python {python}. `exit` leaves.", style="bold")
    screen.paragraph("Its files are shared with other environments: read them, don't edit them.")
    screen.line(f"To run the case: python {path if case.entry == 'script' else f'-c {code}'}")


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
    result = api.prune_envs(all=everything)
    if json:
        print_document(result.to_dict())
        return
    screen = Screen(sys.stdout)
    for name in result.removed:
        screen.paragraph(f"removed {name}")
    screen.line(result.summary)
