"""A pytest plugin that notes each test's result. It suits pytest 4 and later."""

import os
import sys
from importlib import import_module
from typing import Any, Callable, Dict, Generator

from . import watch

Wrapper = Generator[None, Any, None]
_wrapper: Callable[[Any], Any] = import_module("pytest").hookimpl(hookwrapper=True)


@_wrapper
def pytest_load_initial_conftests() -> Wrapper:
    failure = (yield).excinfo
    if failure and watch.is_listening:
        watch.note("uncaught", error=_described(failure[1]))


def pytest_configure(config: Any) -> None:
    is_worker = hasattr(config, "workerinput")  # of pytest-xdist, whose reports go to its parent
    is_outermost = not is_worker and watch.begin_suite()
    if is_worker or is_outermost:
        config.pluginmanager.register(_Describer())
        # One test, or one file, that always fails must not hide the others.
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True
    if is_outermost:
        config.pluginmanager.register(_Writer())


def _described(error: BaseException) -> Dict[str, object]:
    is_wrapper = type(error).__name__ in ("ConftestImportFailure", "CollectError")
    return watch.described((is_wrapper and (error.__cause__ or error.__context__)) or error)


class _Describer:
    """Puts the error of a test on its report, which has only text."""

    @_wrapper
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        report = (yield).get_result()
        if report.failed and call.excinfo:
            report.bugmatrix_error = _described(call.excinfo.value)

    @_wrapper
    def pytest_make_collect_report(self) -> Wrapper:
        report = (yield).get_result()
        raised = getattr(getattr(report, "call", None), "excinfo", None)
        if report.failed and raised:
            report.bugmatrix_error = _described(raised.value)

    def pytest_collection_finish(self) -> None:
        # absltest's own main() would have parsed them, and its temporary files read one.
        flags = getattr(sys.modules.get("absl.flags"), "FLAGS", None)
        if flags is not None and os.environ.get("BUGMATRIX_STANDS_IN_FOR_MAIN"):
            flags.mark_as_parsed()


class _Writer:
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        watch.note("test", id=nodeid, result="started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._write(report)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write(report)

    def pytest_unconfigure(self) -> None:
        watch.end_suite()

    def _write(self, report: Any) -> None:
        error = getattr(report, "bugmatrix_error", None)
        watch.note("test", id=report.nodeid, result=report.outcome, error=error)
