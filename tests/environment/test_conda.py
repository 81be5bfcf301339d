"""Questions to the conda channel, through the real rattler."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bugmatrix.environment.tools import conda
from bugmatrix.errors import Unavailable
from registry import PYTHON

QUESTIONS = {"builds": lambda: conda.builds("python"), "solve": lambda: conda.solve(PYTHON)}


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_thread_that_waits_for_a_refused_index_gets_the_cause(inside, registry, question):
    def refuse(request):
        time.sleep(0.2)  # so that the other threads join this request
        request.send_error(403)
        return True

    registry.meddle = refuse
    conda._shared_gateway()  # Threads that all find none would each make their own.
    with ThreadPoolExecutor(3) as threads:
        asked = [threads.submit(QUESTIONS[question]) for _ in range(3)]
    for error in (each.exception() for each in asked):
        assert isinstance(error, Unavailable)
        assert "403" in str(error)
        assert not error.impossible

    registry.meddle = lambda request: False
    assert len(QUESTIONS[question]()) == 1
