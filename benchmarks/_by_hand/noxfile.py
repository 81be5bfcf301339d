"""What a maintainer would write to run some cases on some releases."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"


def define(version, python):
    @nox.session(name=f"processes-{version}", python=python)
    def processes(session):
        session.install("--no-deps", "-r", f"jax-{version}.txt")

        def run(case):
            subprocess.run([f"{session.bin}/python", "run_case.py", case], check=True)

        with ThreadPoolExecutor(int(os.environ["WORKERS"])) as pool:
            list(pool.map(run, sorted(Path("cases").glob("*.py"))))

    @nox.session(name=f"pytest-{version}", python=python)
    def pytest(session):
        session.install("-r", f"jax-{version}.txt", "pytest")
        session.run("pytest", "-q", "run_case.py")

    @nox.session(name=f"forks-{version}", python=python)
    def forks(session):
        session.install("--no-deps", "-r", f"jax-{version}.txt")
        session.run("python", "fork_cases.py")


for line in Path("releases.txt").read_text().splitlines():
    define(*line.split(" ", 1))
