# TRANSITIONAL
from pathlib import Path

from bugmatrix.paste.bug_report import BugReport, parse_report
from bugmatrix.paste.text import read_text


def read_thread(path: Path | None) -> BugReport:
    return parse_report(read_text(path), path)
