import contextlib
import os
import random
import shutil
import signal
import sys
import threading
import time

import pytest

from workspace import wait_for

SEEDS = range(5)


def kill(workspace, process, chance):
    """After a moment: bugmatrix alone, or all that it has started as well."""
    time.sleep(chance.expovariate(1 / 0.03))
    others = workspace.processes() if chance.random() < 0.4 else []
    for pid in [process.pid, *others]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.communicate()
    assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize("ending", [".tar.bz2", ".whl"])
def test_during_a_download(ordeal, workspace, registry, ending):
    for seed in SEEDS:
        chance, begun, over = random.Random(seed), threading.Event(), threading.Event()

        def stall(request, chance=chance, begun=begun, over=over):
            if request.command != "GET" or not request.path.endswith(ending):
                return False
            page = registry.pages[request.path]
            request.answer(page, sent=chance.randrange(len(page)))
            begun.set()
            return over.wait(60)

        registry.meddle = stall
        process = workspace.start("run", "--record")
        assert begun.wait(60)
        kill(workspace, process, chance)
        over.set()
    registry.meddle = lambda request: False
    ordeal.check_recovery()


@pytest.mark.parametrize("sign", ["interpreters/*", "environments/*/pyvenv.cfg"])
def test_during_a_build(ordeal, workspace, sign):
    for seed in SEEDS:
        for folder in workspace.cache.glob("*"):
            if folder.name in ("outcomes", sign.partition("/")[0]):
                shutil.rmtree(folder)
        process = workspace.start("run", "spin", "--fresh")
        wait_for(lambda: list(workspace.cache.glob(sign)))
        kill(workspace, process, random.Random(seed))
        assert ordeal.attempt() == []
    ordeal.check_recovery()


def test_during_a_case(ordeal, workspace, tmp_path):
    begun = tmp_path / "begun"
    code = f"""
        import os, signal, subprocess, time, widget
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        subprocess.Popen(["sleep", "99"], start_new_session=True)
        open({str(begun)!r}, "w").close()
        time.sleep(99)
    """
    workspace.case("stuck", code=code)
    for seed in SEEDS:
        process = workspace.start("run", "--record", "--fresh")
        wait_for(begun.exists)
        kill(workspace, process, random.Random(seed))
        wait_for(lambda: not workspace.processes())
        begun.unlink()
    assert not workspace.record("stuck").exists()
    ordeal.check_recovery()


def test_of_the_probe_alone(ordeal, workspace):
    code = """
        import os, subprocess, time
        subprocess.Popen(["sleep", "99"], start_new_session=True)
        os.kill(os.getppid(), 9)
        time.sleep(99)
    """
    workspace.case("killer", keys="crashes = true", code=code)
    cells = workspace.json("run", "-n", "1", status=3)["cells"]
    assert [cell["verdict"] for cell in cells] == ["unavailable", *ordeal.truth.values()]
    ordeal.check_recovery()


# It dies where a file has been written, and has not yet taken the place of the old one.
KILLED_AT_A_WRITE = """
import itertools, os, runpy, sys
writes, last = itertools.count(), int(sys.argv[1])
os.fsync = lambda _: next(writes) == last and os.kill(os.getpid(), 9)
sys.argv = sys.argv[4:]
runpy.run_module("bugmatrix", run_name="__main__")
"""


def test_during_the_writing_of_each_lock_and_of_the_record(ordeal, workspace):
    workspace.run("run", "--with", "widget==1.1", "--record")
    workspace.run("run")
    before = workspace.record().read_bytes()
    for write in (0, 1, 1):  # The two locks that are missing, and the record.
        under = [sys.executable, "-c", KILLED_AT_A_WRITE, str(write)]
        workspace.run("run", "--record", under=under, status=-signal.SIGKILL)
        assert workspace.record().read_bytes() == before
    assert list(workspace.root.glob("cases/*.tmp"))
    ordeal.check_recovery()


def test_a_kill_leaves_no_temporary_file(workspace, tmp_path):
    code = f"import time\nopen({str(tmp_path / 'begun')!r}, 'w')\ntime.sleep(99)"
    workspace.case(code=code)
    process = workspace.start("run")
    wait_for((tmp_path / "begun").exists)
    process.kill()
    process.communicate()
    wait_for(lambda: not workspace.processes())
    assert not list(workspace.scratch.iterdir())
