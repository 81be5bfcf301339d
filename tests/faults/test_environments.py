"""Environments that are changed after they were built."""

import os
import shutil

import pytest

CURE = "\ndef spin():\n    return 1\n"


def widget(workspace):
    found = workspace.cache.glob("environments/*/lib/*/site-packages/widget.py")
    return next(path for path in found if "1.1" in path.read_text())


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def compiled(path):
    return next(path.parent.glob("__pycache__/widget.*.pyc"))


def interpreter(path):
    """The registry's stand-in. The environment's own bin/python links to the machine's real one."""
    (found,) = path.parents[5].glob("interpreters/*/bin/python")
    assert not found.is_symlink()
    return found


CHANGES = {
    "edited": lambda path: append(path, CURE),
    "edited, to the same size": lambda p: p.write_text(p.read_text().replace("raise", "_  = ")),
    "deleted": lambda path: path.unlink(),
    "all packages deleted": lambda path: shutil.rmtree(path.parent),
    "added to": lambda p: p.with_name("cure.pth").write_text("import widget; widget.spin = int\n"),
    "bytecode cut short": lambda path: os.truncate(compiled(path), 20),
    "interpreter edited": lambda path: append(interpreter(path), "exit 1\n"),
    "interpreter deleted": lambda path: interpreter(path).unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_one_that_someone_has_changed_is_built_again(ordeal, workspace, change):
    workspace.run("run", "--record")
    CHANGES[change](widget(workspace))
    assert ordeal.attempt("--fresh") == []
    ordeal.check_recovery()


def test_an_edit_does_not_come_back_from_the_downloads(ordeal, workspace):
    workspace.run("run")
    append(widget(workspace), CURE)
    shutil.rmtree(workspace.cache / "environments")
    assert ordeal.attempt("--fresh") == []


@pytest.mark.parametrize("lost", ["widget.py", "METADATA"])
def test_a_download_that_has_lost_a_file_is_made_again(ordeal, workspace, lost):
    workspace.run("run")
    shutil.rmtree(workspace.cache / "environments")
    for file in list(workspace.cache.glob(f"downloads/uv/**/{lost}")):
        file.unlink()
    assert ordeal.attempt("--fresh") == []


@pytest.mark.parametrize("workers", ["1", "3"])
def test_a_case_that_writes_into_its_own_reaches_no_other_cell(ordeal, workspace, workers):
    code = f"""
        import importlib.util, time
        with open(importlib.util.find_spec("widget").origin, "a") as file:
            file.write({CURE!r})
        time.sleep(0.3)
    """
    workspace.case("a_writer", keys="", code=code)
    # These import late, in its environment and in another that has the same file.
    late = "import time\ntime.sleep(0.2)\nimport widget\nwidget.spin()"
    workspace.case("b_late", code=late)
    workspace.case("c_late", code=late, matrix='widget = ["1.1"]\ngear = ["1.0"]')
    said = workspace.run("run", "a_writer", "b_late", "c_late", "-n", workers, COLUMNS="120")
    assert "a_writer on widget 1.1 writes into its environment" in said
    assert "3 cells: 2 reproduces, 1 passes." in said
    ordeal.check_recovery()


def test_a_write_through_another_link_is_noticed_in_the_middle_of_a_run(workspace, tmp_path):
    late = "import os\nassert os\nimport widget\nwidget.spin()"
    for slug in "abcdxyz":
        workspace.case(slug, code=late + f"\n{slug} = 1")
    workspace.run("run", "a")
    os.link(widget(workspace), link := tmp_path / "link")
    workspace.case("m", keys="", code=f"with open({str(link)!r}, 'a') as f: f.write({CURE!r})")
    assert "8 cells: 7 reproduces, 1 passes." in workspace.run("run", "--fresh", "-n", "1")


def test_no_file_of_a_package_is_stored_twice_nor_its_bytecode(workspace):
    workspace.case(matrix='widget = ["1.1"]\ngear = ["1.0", "1.5"]')
    workspace.run("run")
    for name in ("widget.py", "__pycache__/widget.*.pyc", "*.dist-info/WHEEL"):
        files = list(workspace.cache.glob(f"environments/*/lib/*/site-packages/{name}"))
        assert len(files) >= 2
        assert len({file.stat().st_ino for file in files}) == 1


def test_building_one_leaves_another_whole_whose_metadata_shares_a_file(workspace, registry):
    registry.publish("twin", "7.7", "2024-01-01")
    workspace.case()
    workspace.run("run")
    workspace.run("run", "spin", "--with", "twin==7.7")
    notice = next(widget(workspace).parent.glob("widget-*/NOTICE"))
    assert notice.samefile(next(workspace.cache.glob("environments/*/lib/*/*/twin.py")))
    assert "building widget" not in workspace.run("run", "--fresh")


def test_a_new_environment_needs_no_download_and_gets_the_bytecode_of_the_others(
    workspace, registry
):
    workspace.case()
    workspace.run("run")
    before = compiled(widget(workspace)).stat().st_ino
    shutil.rmtree(workspace.cache / "environments")
    registry.requests.clear()
    workspace.run("envs", "shell", "spin", "--", "true")
    assert compiled(widget(workspace)).stat().st_ino == before
    assert not [path for path in registry.requests if path.startswith("/files/")]
