"""Disks, neighbours and users."""

import json
import os
import shlex
import subprocess
import sys
import tempfile

import pytest

needs_namespaces = pytest.mark.skipif(
    os.system("unshare -rm true") != 0, reason="this system allows no namespace"
)


def after(script, *options):
    """Runs a command in a namespace, after a script has had its way there."""
    return ["unshare", *(options or ["-rm"]), "sh", "-ec", f'{script}\nexec "$@"', "sh"]


def test_several_runs_on_one_cache_and_one_record_while_it_is_evicted(ordeal, workspace):
    for _ in range(2):
        workspace.record().unlink(missing_ok=True)
        runs = [
            workspace.start("run", *pins, "--record", "--fresh", BUGMATRIX_DISK_BUDGET="1")
            for pins in (["--with=widget==1.0"], ["--with=widget==1.1"], ["--with=widget==2.0"])
        ]
        while any(run.poll() is None for run in runs):
            workspace.run("envs", "prune", "--all")
        assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 3
        cells = workspace.recorded()
        assert {cell["pins"]["widget"]: cell["verdict"] for cell in cells} == ordeal.truth
    ordeal.check_recovery()


@needs_namespaces
@pytest.mark.parametrize("folder", ["cache", "scratch"])
def test_a_disk_that_fills_up_at_any_point_and_then_has_room_again(ordeal, workspace, folder):
    (full := getattr(workspace, folder)).mkdir(exist_ok=True)
    sizes = range(4, 700, 110) if folder == "cache" else (4, 8, 12, 16)
    run = shlex.join([sys.executable, "-m", "bugmatrix", "run", "spin", "--fresh", "--json"])
    script = f"mount -t tmpfs -o size=4k full '{full}'\n"
    for size in sizes:
        script += f"mount -o remount,size={size}k '{full}'\n{run} > {size}.json || [ $? = 3 ]\n"
    script += f"mount -o remount,size=50m '{full}'"
    assert ordeal.attempt("--fresh", under=after(script)) == []
    tried = [json.loads((workspace.root / f"{size}.json").read_text())["cells"] for size in sizes]
    assert {cell["verdict"] for cell in tried[0]} == {"unavailable"}
    ordeal.check([cell for cells in tried for cell in cells])


@needs_namespaces
def test_a_project_on_a_full_disk_keeps_its_record(ordeal, workspace, tmp_path):
    workspace.run("run", "--with", "widget==1.1", "--record")
    script = f"""
        cp -a cases '{tmp_path}/kept'; mount -t tmpfs -o size=8k full cases
        cp '{tmp_path}'/kept/* cases
        "$@" && exit 9 || cmp cases/spin.results.json '{tmp_path}/kept/spin.results.json'
        exit
    """
    said = workspace.run("run", "--record", under=after(script))
    assert "spin.results.json: the record can't be saved: " in said
    ordeal.check_recovery()


@needs_namespaces
def test_a_read_only_cache_serves_what_it_has(ordeal, workspace):
    workspace.run("run", "--with", "widget==1.1")
    read_only = after(f"mount --bind -o ro '{workspace.cache}' '{workspace.cache}'")
    reasons = ordeal.attempt("--fresh", "--record", under=read_only)
    assert ["Read-only file system" in reason for reason in reasons] == [True, True], reasons
    ordeal.check_recovery()


def test_a_cache_on_another_file_system_and_paths_with_spaces_and_accents(ordeal, workspace):
    workspace.root = workspace.root.rename(workspace.root.with_name("projet d'été"))
    (scratch := workspace.scratch / "brouillon à 2").mkdir()
    with tempfile.TemporaryDirectory(prefix="mémoire cachée ", dir="/dev/shm") as cache:
        ordeal.check_recovery(BUGMATRIX_CACHE=cache, TMPDIR=str(scratch), LC_ALL="C")


@needs_namespaces
def test_a_user_who_is_not_root_where_namespaces_are_not_allowed(ordeal, workspace):
    script = "for kind in user net; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done"
    under = after(script, "--map-user=1000", "--map-group=1000", "--keep-caps")
    under += ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]
    assert "allows no network namespace" in workspace.run("run", under=under)
    ordeal.check_recovery(under=under)


def test_a_users_settings_change_no_outcome_and_their_tokens_stay_theirs(
    ordeal, workspace, registry, tmp_path
):
    code = """
        import locale, os, sys, widget
        own = {k: v for k, v in os.environ.items() if k not in ("HOME", "TMPDIR", "PWD")}
        raise ValueError(own, locale.setlocale(locale.LC_ALL, ""), sys.flags, widget.VERSION)
    """
    workspace.case("tells_all", code=code)
    (own := tmp_path / "own").mkdir()
    (own / "widget.py").write_text("def spin(): pass")
    settings = {
        "PYTHONPATH": str(own),
        "PYTHONOPTIMIZE": "1",
        "PYTHONWARNINGS": "ignore",
        "VIRTUAL_ENV": sys.prefix,
        "JAX_ENABLE_X64": "1",
        "XLA_FLAGS": "--xla_force_host_platform_device_count=4",
        "TF_USE_LEGACY_KERAS": "1",
        "LC_ALL": "POSIX",
        "GITHUB_TOKEN": "hunter2",
        "UV_DEFAULT_INDEX": f"{registry.url}/simple/".replace("//", "//me:hunter2@"),
    }
    assert "hunter2" not in workspace.run("run", "--record", **settings)
    assert "Agreeing with the records: all" in workspace.run("run", "--fresh")
    kept = [*workspace.root.rglob("*.json"), *workspace.cache.glob("logs/*")]
    assert not [path for path in kept if "hunter2" in path.read_text()]
    ordeal.check_recovery(**settings)


def test_a_loaded_machine_makes_no_hang(workspace):
    code = "import time, widget\nwhile time.process_time() < 0.4:\n    pass"
    workspace.case(keys="hangs = 1", code=code)
    workspace.case("spinning", keys="hangs = 0.3", code="while True:\n    pass")
    workspace.run("envs", "shell", "spin", "--", "true")
    # Each in a session of its own, since Linux may share a core out by sessions.
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    busy = [*one_core, "sh", "-c", "while :; do :; done"]
    load = [subprocess.Popen(busy, start_new_session=True) for _ in range(3)]
    try:
        printed, _ = workspace.start("run", "--json", under=one_core).communicate()
    finally:
        for process in load:
            process.kill()
            process.wait()
    slow, spinning = (cell["verdict"] for cell in json.loads(printed)["cells"])
    assert slow in ("unaffected", "unavailable")
    assert spinning in ("reproduces", "unavailable")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n", "a merge conflict"),
        (lambda text: text[: len(text) // 2], "the record is damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "Upgrade bugmatrix"),
    ],
)
def test_a_record_that_cannot_be_read_stops_every_command_and_is_left(workspace, damage, cause):
    workspace.case()
    workspace.run("run", "--record")
    workspace.record().write_text(damaged := damage(workspace.record().read_text()))
    for command in ("run --record", "bisect spin --record", "list", "report", "check"):
        said = workspace.run(*command.split(), status=2)
        assert "spin.results.json" in said
        assert cause in said
    assert workspace.record().read_text() == damaged
