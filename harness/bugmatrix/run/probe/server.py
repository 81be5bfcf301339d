"""Imports the libraries once, then forks for each case and watches over it.

It speaks JSON, a line at a time, on its standard input and output. The first line says whether to
leave the network. Each further line is a list of modules to import, or a job.
"""

import contextlib
import json
import os
import resource
import select
import signal
import sys
from typing import Any, Dict, Optional

from . import execute, system
from .clock import Allowance, Clock
from .imports import Imports

_TICK = 0.05
_OUTPUT_KEPT = 32000
_WAITS = ("importing", "proving")  # markers of time that is not the case's own
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def reply(answer: Any) -> None:
        replies.write(json.dumps(answer).encode() + b"\n")
        replies.flush()

    isolated = json.loads(requests.readline().decode()) and system.leave_network()
    system.adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.umask(0o022)
    execute.catch_warnings()
    imports = Imports()
    reply(isolated)
    for line in requests:
        asked = json.loads(line.decode())
        is_job = isinstance(asked, dict)
        reply(_run(asked, requests.fileno(), replies.fileno()) if is_job else imports.reach(asked))
    os._exit(0)


def _run(job: Dict[str, Any], requests: int, replies: int) -> Dict[str, Any]:
    handlers = {number: signal.signal(number, _leave) for number in _STOP_SIGNALS}

    def restore_handlers() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)

    output, child_output = os.pipe()
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            system.be_the_first_to_die()
            restore_handlers()
            os.dup2(child_output, 1)
            os.dup2(child_output, 2)
            for descriptor in (output, child_output, requests, replies):
                os.close(descriptor)
            execute.execute(job["folder"], job["entry"], job["form"], job["target"])
        finally:
            os._exit(0)
    try:
        os.close(child_output)
        return _watch(child, output, requests, job)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        system.kill_descendants()
        os.close(output)
        restore_handlers()


def _leave(*_: object) -> None:
    """It raises nothing, so that a second signal can't cut the killing short."""
    system.kill_descendants()
    os._exit(1)


def _watch(child: int, output: int, requests: int, job: Dict[str, Any]) -> Dict[str, Any]:
    """Wait until the case ends or passes a limit, keeping the start and end of what it prints."""
    head = tail = b""
    allowed = {True: Allowance(job["import_limit"]), False: Allowance(job["time_limit"])}
    watched, pause, clock = [requests, output], _TICK, Clock()
    ending: Optional[Dict[str, Any]] = None
    while True:
        ready = select.select(watched, [], [], 0 if ending else pause)[0]
        if requests in ready:
            _leave()  # Nothing is sent during a job, so the harness has gone.
        pause = min(1.3 * pause, _TICK)
        if output in ready:
            data = os.read(output, 1 << 20)
            room = _OUTPUT_KEPT - len(head)
            head, tail = head + data[:room], (tail + data[room:])[-_OUTPUT_KEPT:]
            if not data:
                watched, pause = [requests], 0.0005  # It is about to exit, most likely.
        if ending:
            text = head + (b"\n[...]\n" if len(tail) == _OUTPUT_KEPT else b"") + tail
            return dict(ending, output=text.decode("utf-8", "replace"))
        ending = _exit_of(child)
        if not ending and clock.since_tick() >= _TICK:
            waits = any(os.path.exists(os.path.join(job["folder"], name)) for name in _WAITS)
            processes = system.descendants()
            allowed[waits].spend(*clock.tick(processes))
            if sum(processes.values()) > job["memory_limit"]:
                ending = {"how": "memory", "code": 0}
            elif allowed[waits].is_spent or allowed[waits].is_starved:
                ending = {"how": "timeout" if allowed[waits].is_spent else "starved", "code": 0}


def _exit_of(child: int) -> Optional[Dict[str, Any]]:
    pid, status = os.waitpid(child, os.WNOHANG)
    if pid == 0:
        return None
    if os.WIFSIGNALED(status):
        return {"how": "signal", "code": os.WTERMSIG(status)}
    return {"how": "exit", "code": os.WEXITSTATUS(status)}
