"""A faulty answer of the index never leads the resolver to other versions."""

import json

import pytest

from bugmatrix.environment.lock import read_lock
from registry import wheel

APP = {"dependencies": '["app"]', "matrix": 'app = ["1.0"]'}
APP["code"] = "import lib\n\n\ndef reproduce():\n    lib.spin()\n"
LOGIN = b"<html><body>Please log in <a href='/login'>here</a></body></html>"


@pytest.fixture(autouse=True)
def releases(registry):
    """Only lib 2.0 has the bug, and only it needs aid: lib 1.0 is the way round every fault."""
    registry.publish("aid", "1.0", "2024-01-01")
    registry.publish("lib", "1.0", "2024-01-01", "return 1")
    registry.publish("lib", "2.0", "2024-01-05", "raise ValueError('bad axis')", ["aid"])
    registry.publish("app", "1.0", "2024-01-10", None, ["lib"])


def answer(registry, start, status, body=b"", kind="text/html"):
    """Answer those paths so, and allow the answer to be cached for long."""

    def meddle(request):
        if hit := request.path.startswith(start):
            request.send_response(status)
            request.send_header("Content-Type", kind)
            request.send_header("Cache-Control", "max-age=86400")
            request.send_header("Content-Length", str(len(body)))
            request.end_headers()
            if request.command == "GET":
                request.wfile.write(body)
        return hit

    registry.meddle = meddle


def only_cell(workspace, *arguments, **options):
    (cell,) = workspace.json("run", "spin", *arguments, **options)["cells"]
    return cell


def locks(workspace):
    return [*workspace.root.glob("environments/locks/*/*"), *workspace.cache.glob("locks/*")]


OLD_LINK = b"<html><body><a href='/files/lib-1.0-py3-none-any.whl'>lib-1.0-py3-none-any.whl</a>"
EMPTY = json.dumps({"meta": {"api-version": "1.0"}, "name": "aid", "files": []}).encode()
FAULTS = {
    "401 for a page": ("aid", "/simple/aid", 401),
    "403 for a page": ("aid", "/simple/aid", 403),
    "404 for a page": ("aid", "/simple/aid", 404),
    "login for a page": ("aid", "/simple/aid", 200, LOGIN),
    "no files": ("aid", "/simple/aid", 200, EMPTY, "application/vnd.pypi.simple.v1+json"),
    "half a page": ("lib", "/simple/lib", 200, OLD_LINK),
    "403 for a file": ("lib", "/files/lib-2.0", 403),
    "404 for a file": ("lib", "/files/lib-2.0", 404),
    "login for a file": ("lib", "/files/lib-2.0", 200, LOGIN),
    "another package": ("lib", "/files/lib-2.0", 200, wheel("aid", "1.0")[1]),
    "another release": ("lib", "/files/lib-2.0", 200, wheel("lib", "1.0", "return 1")[1]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_the_cell_and_leaves_no_lock(workspace, registry, fault):
    workspace.case(**APP)
    culprit, *how = FAULTS[fault]
    answer(registry, *how)
    cell = only_cell(workspace, "--record", status=3)
    assert cell["verdict"] == "unavailable"
    assert culprit in cell["reason"]
    assert not locks(workspace)
    registry.meddle = lambda request: False
    cell = only_cell(workspace)
    assert (cell["verdict"], cell["packages"]["lib"]) == ("reproduces", "2.0")


def test_a_release_that_was_published_broken_is_passed_over_as_pip_does(workspace, registry):
    registry.publish("lib", "2.1", "2024-01-06", None, ["not a (requirement"])
    workspace.case(**APP)
    assert only_cell(workspace)["packages"]["lib"] == "2.0"


@pytest.mark.parametrize("day", ["01", "03", "04"])
def test_a_version_that_looks_like_an_http_status_is_a_conflict_like_any_other(
    workspace, registry, day
):
    version = f"1.0.dev202404{day}"
    registry.publish("night", version, "2024-04-05", None, ["lib<2"])
    workspace.case(**APP | {"dependencies": "[]", "matrix": f'night = "{version}"\nlib = "2.0"'})
    assert only_cell(workspace)["verdict"] == "incompatible"


ALLOW = {"BUGMATRIX_ALLOW_UNDATED": "1"}


@pytest.mark.parametrize("undated", ["", "app-", "lib-", "lib-2.0"])
def test_missing_upload_times_cost_the_cell_until_the_user_allows_them(
    workspace, registry, undated
):
    registry.publish("lib", "3.0", "2026-01-01", "return 1")
    registry.undate(undated)
    workspace.case(**APP)
    reason = only_cell(workspace, "--record", status=3)["reason"]
    assert "no upload times" in reason
    assert "BUGMATRIX_ALLOW_UNDATED=1" in reason
    assert not locks(workspace)
    assert "no upload times" in json.dumps(only_cell(workspace, **ALLOW))
    assert only_cell(workspace, status=3)["verdict"] == "unavailable"


def test_an_undated_result_is_marked_and_never_recorded(workspace, registry):
    registry.undate("")
    path = workspace.case(**APP)
    before = path.read_bytes()
    for _ in ("measured", "cached"):
        assert "no upload times" in " ".join(workspace.run("run", **ALLOW).split())
    assert "can't be recorded" in workspace.run("run", "--record", status=2, **ALLOW)
    assert "no upload times" in workspace.run("envs", "lock", status=3, **ALLOW, COLUMNS="200")
    assert [each for each in workspace.root.rglob("*") if each.is_file()] == [path]
    assert path.read_bytes() == before
    assert "neither 0 nor 1" in workspace.run("run", status=2, BUGMATRIX_ALLOW_UNDATED="yes")


def test_an_undated_bisection_leaves_its_case_as_it_is(workspace, registry):
    registry.undate("")
    path = workspace.case()
    before = path.read_bytes()
    said = workspace.run("bisect", "spin", "--from", "1.0", "--record", status=2, **ALLOW)
    assert "can't be recorded" in said
    assert path.read_bytes() == before
    assert not workspace.record().exists()


def test_a_given_date_needs_upload_times_too(workspace, registry):
    registry.undate("")
    workspace.case(**APP)
    assert "no upload times" in only_cell(workspace, "--as-of", "2024-02-01", status=3)["reason"]


def test_no_upload_times_are_needed_with_a_lock_or_for_todays_packages(workspace, registry):
    workspace.case(**APP)
    workspace.run("envs", "lock")
    registry.undate("")
    assert only_cell(workspace, "--record")["verdict"] == "reproduces"
    workspace.case(**APP | {"matrix": ""})
    assert only_cell(workspace)["verdict"] == "reproduces"


def test_a_lock_of_other_pins_is_refused_until_it_is_refreshed(workspace):
    workspace.case(matrix='widget = ["1.1", "2.0"]')
    workspace.run("run", "--record")
    record = workspace.record().read_bytes()
    own, other = sorted(workspace.root.glob("environments/locks/*/*"))
    own.write_bytes(other.read_bytes())
    said = workspace.run("run", "--record", status=2, COLUMNS="200")
    assert f"{own.name}: is not a lock of widget 1.1: it has widget 2.0" in said
    assert workspace.record().read_bytes() == record
    workspace.run("envs", "lock", "--refresh")
    assert read_lock(own).packages["widget"] == "1.1"


def test_a_kit_with_no_upload_times_is_a_mishap_and_not_an_impossibility(workspace, registry):
    registry.publish("jax", "0.6.7", "2025-06-01", None, ["jaxlib", "plugin; extra == 'cuda12'"])
    registry.publish("jaxlib", "0.6.7", "2025-06-01")
    registry.publish("plugin", "0.6.7", "2025-06-01")
    workspace.case(dependencies='["jax"]', matrix='jax = ["0.6.7"]', code="import jax")
    workspace.run("envs", "lock")
    registry.undate("")
    (lock,) = workspace.json("envs", "lock", "--backend", "gpu", status=3)["locks"]
    assert lock["reason"].startswith("the index gives no upload times for plugin")
