"""What forking allows: one import, a fork for each function, and no isolation, limit or record."""

import gc
import os
import runpy
import sys
from pathlib import Path

import jax  # noqa: F401

gc.collect()
running = 0
for path in sorted(Path("cases").glob("*.py")):
    for name in ("reproduce", "workaround"):
        if running == int(os.environ["WORKERS"]):
            os.wait()
            running -= 1
        running += 1
        if os.fork() == 0:
            try:
                runpy.run_path(str(path))[name]()
            except BaseException:
                os._exit(0)
            # Only Python's own shutdown shows a crash or a hang at exit.
            (sys.exit if name == "reproduce" and "SHUTDOWN" in os.environ else os._exit)(0)
for _ in range(running):
    os.wait()
