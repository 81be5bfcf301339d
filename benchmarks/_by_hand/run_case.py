"""Runs the case that is named or, under pytest, all of them."""

import runpy
import sys
from pathlib import Path


def run(path):
    case = runpy.run_path(str(path))
    for name in ("reproduce", "workaround"):
        try:
            case[name]()
            print(path, name, "passes")
        except Exception as error:
            print(path, name, repr(error))
    return case


def pytest_generate_tests(metafunc):
    metafunc.parametrize("path", sorted(Path("cases").glob("*.py")), ids=str)


def test_case(path):
    assert "reproduce" in run(path)


if __name__ == "__main__":
    run(sys.argv[1])
