"""Time `nox -s matrix` in a fresh clone with empty caches, and then a cached run.

Usage: python benchmarks/first_run.py [--all]      (needs nox on PATH, and the package index)

The peak is of the whole file system, so nothing else should write to it meanwhile.
"""

import hashlib
import os
import re
import shutil
import stat
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        used = [shutil.disk_usage(folder).used]
        clone, cache = Path(folder, "clone"), Path(folder, "cache")
        subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], clone], check=True)
        variables = os.environ | {"BUGMATRIX_CACHE": str(cache), "PIP_NO_CACHE_DIR": "1"}

        start, first = time.monotonic(), 0.0
        command = ["nox", "-s", "matrix", "--", "--fresh", *sys.argv[1:]]
        with subprocess.Popen(command, cwd=clone, env=variables, stdout=subprocess.PIPE) as run:
            for line in run.stdout or ():
                print(line.decode(), end="", flush=True)
                used.append(shutil.disk_usage(folder).used)  # Each build and verdict has a line.
                if not first and re.match(rb" *\d+:\d\d +1/\d+ ", line):
                    first = time.monotonic() - start
        whole = time.monotonic() - start
        kilobytes = int(subprocess.check_output(["du", "-sk", folder]).split()[0])

        twice = _stored_twice(cache)

        cached = []
        for _ in range(5):
            start = time.monotonic()
            # With no network, which proves that it needs none.
            offline = ["unshare", "-rn", ".nox/matrix/bin/bugmatrix", "run", *sys.argv[1:]]
            subprocess.run(offline, cwd=clone, env=variables, capture_output=True, check=True)
            cached.append(time.monotonic() - start)

    print(f"\nexit status     {run.returncode}")
    print(f"first verdict   {first:.0f} s")
    print(f"whole run       {whole:.0f} s")
    print(f"disk            {kilobytes * 1024 / 1e9:.1f} GB")
    print(f"peak disk       {(max(used) - used[0]) / 1e9:.1f} GB")
    print(f"stored twice    {twice / 1e6:.0f} MB")
    print(f"cached run      {statistics.median(cached):.2f} s (median of 5)")


def _stored_twice(cache: Path) -> int:
    """The bytes of files that have the same content as another, and are no link to it."""
    by_size: dict[int, dict[int, str]] = {}
    for folder, _, names in os.walk(cache):
        for path in (os.path.join(folder, name) for name in names):
            if stat.S_ISREG((file := os.lstat(path)).st_mode):
                by_size.setdefault(file.st_size, {})[file.st_ino] = path
    wasted = 0
    for size, paths in by_size.items():
        if len(paths) > 1:
            contents = {hashlib.sha256(Path(path).read_bytes()).digest() for path in paths.values()}
            wasted += size * (len(paths) - len(contents))
    return wasted


if __name__ == "__main__":
    main()
