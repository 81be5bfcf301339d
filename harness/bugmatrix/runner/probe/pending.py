"""Waiting for the work that jax and tensorflow do in the background."""

import contextlib
from sys import modules
from typing import Any, Callable, List

from . import errors, journal

_BRIDGES = ("jax._src.xla_bridge", "jax._src.lib.xla_bridge", "jax.lib.xla_bridge")


def await_result(result: Any) -> None:
    """Wait for the arrays in what a function returned, and raise their error if they have one."""
    leaves: List[Any] = []
    # A value that jax can't flatten is no failure of the case.
    with contextlib.suppress(Exception):
        leaves = modules["jax"].tree_util.tree_flatten(result)[0]
    for wait in _waits_of(leaves):
        wait()


def await_the_rest() -> None:
    """Wait for all other work. Python would drop its errors, so they are side errors."""
    for wait in _waits_of(_live_arrays()) + _tensorflow_waits():
        try:
            wait()
        except Exception as error:
            journal.note("side", **errors.describe(error))


def _waits_of(values: List[Any]) -> List[Callable[[], Any]]:
    waits = []
    for value in values:
        with contextlib.suppress(Exception):  # A leaked tracer raises on any use.
            kinds = [kind.__name__ for kind in type(value).__mro__]
            is_deleted = getattr(value, "is_deleted", bool)
            if "Tracer" not in kinds and not is_deleted():
                waits.append(value.block_until_ready)
    return waits


def _live_arrays() -> List[Any]:
    """Return the arrays of the backends that have started. jax.live_arrays() would start one."""
    arrays: List[Any] = []
    with contextlib.suppress(Exception):
        bridge = next(modules[name] for name in _BRIDGES if name in modules)
        for client in vars(bridge)["_backends"].values():
            arrays += (getattr(client, "live_arrays", None) or client.live_buffers)()
    return arrays


def _tensorflow_waits() -> List[Callable[[], Any]]:
    with contextlib.suppress(Exception):
        context = modules["tensorflow.python.eager.context"].context_safe()
        if context._initialized and context.is_async():
            return [context.executor.wait]
    return []
