"""What pytest loads, in every project where bugmatrix is installed. So it imports little."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("bugmatrix").addoption(
        "--bugmatrix-fresh", action="store_true", help="run cells whose outcomes are cached too"
    )


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    others = yield
    if not _is_case(file_path):
        return others
    from bugmatrix.plugin.items import CaseFile

    # Instead of the others: pytest would import a file that is named on its command line.
    return [CaseFile.from_parent(parent, path=file_path)]


def _is_case(path: Path) -> bool:
    if path.suffix != ".py" or path.name.startswith(("_", ".")):
        return False
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "# /// script" not in text or not ("tool.bugmatrix" in text or "cases" in path.parts):
        return False
    from bugmatrix.case.header import opening_lines

    return bool(opening_lines(text))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> Any:
    """Keep the cells of an environment on one worker, in a run that may hold cells."""
    paths = [config.invocation_params.dir / argument.partition("::")[0] for argument in config.args]
    has_cells = any("cases" in p.parts or (p.is_file() and _is_case(p)) for p in paths)
    if config.getoption("dist") != "load" or not has_cells:
        return None
    from bugmatrix.plugin.scheduling import ByEnvironment

    return ByEnvironment(config, log)


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    verdict = _property(report, "verdict")
    if report.when == "call" and verdict and report.passed:
        return "passed", ".", str(verdict)
    return None


def pytest_sessionfinish(session: pytest.Session) -> None:
    """pytest has no word for "could not test" but a skip, which must not end as a success."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if session.exitstatus == 0 and any(_property(r, "verdict") == "unavailable" for r in skipped):
        session.exitstatus = 3


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    untried = [r for r in terminalreporter.stats.get("skipped", []) if _property(r, "verdict")]
    if untried:
        terminalreporter.section("cells that could not be tried")
    for report in untried:
        terminalreporter.line(f"{report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}")


def _property(report: object, name: str) -> object:
    return dict(getattr(report, "user_properties", ())).get(name)
