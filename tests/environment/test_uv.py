import subprocess
import sys

AT_ONCE = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from bugmatrix.environment.tools import uv

sys.setswitchinterval(1e-6)
start = threading.Barrier(8)
def forget(_):
    start.wait()
    uv.forget(["widget"])
with ThreadPoolExecutor(8) as pool:
    list(pool.map(forget, range(8)))
"""


def test_several_threads_can_be_the_first_to_call_it(tmp_path, monkeypatch):
    monkeypatch.setenv("BUGMATRIX_CACHE", str(tmp_path))
    for _ in range(6):  # It is a race, which one process may well win.
        done = subprocess.run([sys.executable, "-c", AT_ONCE], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
