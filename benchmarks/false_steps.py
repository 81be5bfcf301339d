"""Count the steps that `bisect --compare time` reports for a steady workload, on a busy machine.

Another process keeps one core busy. The environments go into the usual cache.

Usage: python benchmarks/false_steps.py [RUNS]      (needs bugmatrix on PATH, and the package index)
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import spread

SCRIPT = """
import jax
import jax.numpy as jnp

layer = jax.jit(lambda x: jnp.tanh(x @ x))
x = jnp.ones((400, 400))
for _ in range(60):
    x = layer(x)
x.block_until_ready()
"""
COMMAND = "bugmatrix bisect steady.py --compare time --from 0.4.35 --to 0.4.38 --json"


def measure(runs: int, folder: Path) -> None:
    (folder / "steady.py").write_text(SCRIPT)
    times, with_step, undecided = [], 0, 0
    for _ in range(runs):
        start = time.monotonic()
        done = subprocess.run(COMMAND.split(), cwd=folder, capture_output=True, check=True)
        times.append(time.monotonic() - start)
        found = json.loads(done.stdout)
        with_step += bool(found["transitions"])
        undecided += bool(found["undecided"])
        print(found["answer"], flush=True)
    print(f"Of {runs} runs, {with_step} report a step and {undecided} leave a pair undecided.")
    print(f"A run takes {spread(times, 's')}.")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy,
    ):
        try:
            measure(int(sys.argv[1]) if sys.argv[1:] else 20, Path(scratch))
        finally:
            busy.kill()
