"""The bundled cases, records and locks hold together."""

import ast

import pytest
from packaging.version import Version

from bugmatrix.case.find import find_cases
from bugmatrix.cells import cells_of
from bugmatrix.environment.knowledge import default_set
from bugmatrix.environment.lock import read_lock
from bugmatrix.project import BUNDLED
from bugmatrix.record.file import read_record
from bugmatrix.record.merge import record_of, rejudge

CASES = find_cases([str(BUNDLED / "cases")])
LOCKS = BUNDLED / "environments" / "locks" / "linux-x86_64"


def recorded(case):
    entries = [e for e in read_record(case).cells if e.key[:3] == ("linux-x86_64", "cpu", "lock")]
    return [(c, next(e for e in entries if e.pins == c.spec.pins)) for c in cells_of(case, "cpu")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.slug)
def test_every_cell_is_recorded_from_todays_code_and_its_lock(case):
    assert case.report
    record = read_record(case)
    assert record == record_of(case, rejudge(case, record.cells))
    for cell, entry in recorded(case):
        assert entry.is_fresh(case)
        assert entry.lock == read_lock(LOCKS / f"{cell.spec.name}.json").digest
    oldest = min(Version(entry.python).release[:2] for _, entry in recorded(case) if entry.python)
    ast.parse(case.source, feature_version=oldest)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.slug)
def test_the_default_set_reproduces_it_and_its_workaround_works(case):
    default = [entry for cell, entry in recorded(case) if cell.spec.name in default_set(BUNDLED)]
    assert any(entry.verdict == "reproduces" and entry.workaround.passed for entry in default)


def test_the_default_set_shows_a_fix_and_a_change_and_nothing_is_unused():
    cells = [pair for case in CASES for pair in recorded(case)]
    default = {entry.verdict for cell, entry in cells if cell.spec.name in default_set(BUNDLED)}
    assert {"fixed", "changed"} <= default
    names = {cell.spec.name for cell, _ in cells}
    assert default_set(BUNDLED) <= names == {path.stem for path in LOCKS.iterdir()}
