"""A real Dask scheduler and its workers on loopback, each with its own cache."""

import contextlib
import json
import os
import signal
import subprocess
import sys

from workspace import wait_for


class Cluster:
    def __init__(self, folder, variables, *flags):
        self._folder, self._variables, self.processes = folder, variables, []
        self.file = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", *flags
        )
        wait_for(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, *flags, **variables):
        name = f"node {len(self.processes)}"
        own = {"BUGMATRIX_CACHE": str(self._folder / name / "cache")} | variables
        process = self._start("worker", "--no-nanny", "--nthreads=1", *flags, **own)
        wait_for(lambda: "Registered to" in (self._folder / name / "log").read_text())
        return process

    def _start(self, role, *flags, **variables):
        (folder := self._folder / f"node {len(self.processes)}").mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host=127.0.0.1"]
        with (folder / "log").open("w") as log:
            self.processes.append(
                subprocess.Popen(
                    [*command, "--no-dashboard", f"--scheduler-file={self.file}", *flags],
                    cwd=folder,
                    env=self._variables | {"TMPDIR": str(folder)} | variables,
                    stderr=log,
                    start_new_session=True,
                )
            )
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
