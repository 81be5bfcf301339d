import shutil
import time

import pytest

from registry import wheel


def refusing(status):
    def refuse(request, page):
        request.send_response(status)
        request.send_header("Retry-After", "3600")
        request.send_header("Content-Length", "0")
        request.end_headers()

    return refuse


FAULTS = {
    "down": lambda request, page: request.connection.close(),
    "slow": lambda request, page: time.sleep(3),
    "429": refusing(429),
    "500": refusing(500),
    "cut short": lambda request, page: request.answer(page, sent=len(page) // 2),
    "half a file": lambda request, page: request.answer(page[: len(page) // 2]),
    "another wheel": lambda request, page: request.answer(wheel("widget", "1.1", "return 1")[1]),
}


def serve(registry, fault, start):
    def meddle(request):
        if hit := request.path.startswith(start):
            FAULTS[fault](request, registry.pages.get(request.path, b""))
        return hit

    registry.meddle = meddle


def hint(registry):
    registry.meddle = lambda request: False


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_download_costs_its_cell_and_is_not_kept(ordeal, workspace, registry, fault):
    for is_locked in (False, True):
        serve(registry, fault, "/files/widget-1.1")
        assert len(ordeal.attempt("--record", UV_HTTP_TIMEOUT="1")) == 1
        hint(registry)
        assert ordeal.attempt("--record") == []
        if not is_locked:
            shutil.rmtree(workspace.cache)
    ordeal.check_recovery()


@pytest.mark.parametrize("fault", ["down", "429", "500", "cut short", "half a file"])
def test_a_fault_never_leads_to_a_lock_of_other_versions(ordeal, workspace, registry, fault):
    for start in ("/simple/", "/simple/gear", "/files/gear-1.5"):
        serve(registry, fault, start)
        assert ordeal.attempt("--record")
    hint(registry)
    assert workspace.json("run", "--with", "widget==1.1")["cells"][0]["packages"]["gear"] == "1.5"
    ordeal.check_recovery()


@pytest.mark.parametrize("fault", ["500", "cut short", "another wheel"])
def test_a_bad_download_of_python(ordeal, registry, fault):
    serve(registry, fault, tuple(path for path in registry.pages if path.endswith(".tar.bz2")))
    assert len(ordeal.attempt("--with", "widget==1.1", "--record")) == 1
    hint(registry)
    ordeal.check_recovery()


def test_a_locked_release_that_was_yanked_runs_and_one_that_was_deleted_keeps_its_record(
    ordeal, workspace, registry
):
    workspace.run("run", "--record")
    before = workspace.record().read_bytes()
    shutil.rmtree(workspace.cache)
    registry.withdraw("widget", "1.1", only_yank=True)
    registry.withdraw("widget", "2.0", only_yank=False)
    (reason,) = ordeal.attempt("--record")
    assert "the index no longer serves the lock" in reason
    assert workspace.record().read_bytes() == before
