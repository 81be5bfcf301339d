import hypothesis
import pytest

from bugmatrix.case.load import load_case
from registry import Registry
from workspace import Workspace, case_text

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def registry():
    registry = Registry()
    yield registry
    registry.close()


@pytest.fixture
def workspace(tmp_path, registry):
    return Workspace(tmp_path, registry)


@pytest.fixture
def make_case(tmp_path):
    def make(text=None, **parts):
        path = tmp_path / "spin.py"
        path.write_text(text or case_text(**parts))
        return load_case(path)

    return make
