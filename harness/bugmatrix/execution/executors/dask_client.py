"""Reaching a Dask scheduler, and asking it which workers it has."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bugmatrix import logs
from bugmatrix.errors import BadInput, Unavailable

_PATIENCE = 15

# What each worker declares, by its address.
Workers = dict[str, dict[str, float]]


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client. The address may be a scheduler file, and TLS is set up in Dask's own way."""
    try:
        import distributed
    except ImportError:
        hint = "Install it with: pip install 'bugmatrix[cluster]'"
        raise BadInput("--cluster needs Dask", hint) from None
    is_file = Path(address).is_file()
    if not is_file and not address.rpartition(":")[2].isdecimal():
        hint = "Give the scheduler's, like tls://head:8786, or its scheduler file."
        raise BadInput(f"--cluster {address} is neither an address nor a file", hint)
    for name in ("distributed", "tornado", "asyncio"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.FileHandler(logs.path())], False

    class Client(distributed.Client):  # type: ignore[misc]
        def __del__(self) -> None:
            """Dask's own waits half a minute for a connection that was never made."""

    place = {"scheduler_file" if is_file else "address": address}
    try:
        # It warns of every version that differs. The one that matters is checked by each task.
        with warnings.catch_warnings(action="ignore"):
            client = Client(**place, timeout=_PATIENCE, set_as_default=False)
    except (ValueError, TypeError, KeyError) as error:
        hint = "Check the address and, for tls://, the certificates: see docs/clusters.md."
        raise BadInput(
            f"--cluster {address} can't be used: {str(error).partition(' (')[0]}", hint
        ) from None
    except (OSError, RuntimeError) as error:
        cause = f"{error}: {error.__cause__}" if error.__cause__ else str(error)
        raise Unavailable(f"no Dask scheduler answers at {address}: {cause}") from None
    try:
        yield client
    finally:
        with contextlib.suppress(OSError):
            client.close(timeout=2)


def workers_of(client: Any) -> Workers:
    try:
        about = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=4 * _PATIENCE)
    except (OSError, RuntimeError, AttributeError):  # A client that has given up has no scheduler.
        raise Unavailable("the cluster's scheduler has gone") from None
    return {address: each.get("resources") or {} for address, each in about["workers"].items()}
