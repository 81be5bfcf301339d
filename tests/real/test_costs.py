"""The costs of real jax, which computes in the background."""

import pytest

from real.test_devices import of_jax, run

pytestmark = pytest.mark.real

PRODUCTS = """
large, small, square = jnp.ones((1400, 1400)), jnp.ones((8, 8)), jax.jit(lambda x: x @ x)
def reproduce():
    square(large)
def baseline():
    square(small)
"""
CHAINS = """
def chain(length):
    def sort_often(x):
        for step in range(length):
            x = jnp.sort(jnp.sin(x) + step)
        return x
    return sort_often, (jnp.ones(8),)
def computation():
    return chain(30)
def baseline():
    return (lambda x: x), (jnp.ones(8),)
"""


def test_work_whose_result_is_dropped_is_waited_for(tmp_path):
    """In this release XLA's threads have no names."""
    cases = {"dropped": of_jax(PRODUCTS, "slower = 3", version="0.4.35")}
    assert run(tmp_path, cases, "--backend=cpu")["dropped"]["verdict"] == "reproduces"


def test_a_computation_is_compiled_apart_from_running(tmp_path):
    cases = {"chain": of_jax(CHAINS, 'slower = 2\ncompare = "compile-time"')}
    cell = run(tmp_path, cases, "--backend=cpu")["chain"]
    assert (cell["verdict"], cell["ratio"]["cost"]) == ("reproduces", "compile-time")
