"""The flags of `run` that say where its cells go."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator

from cyclopts import Parameter

from bugmatrix.errors import BadInput
from bugmatrix.execution.executors.base import Executor
from bugmatrix.execution.executors.cluster import ClusterExecutor
from bugmatrix.execution.executors.dask_client import connected
from bugmatrix.execution.executors.local import LocalExecutor


@Parameter(name="*", group="Across machines")
@dataclasses.dataclass(frozen=True, kw_only=True)
class ExecutorOptions:
    cluster: str | None = None
    """Run on the Dask cluster with this scheduler: an address, or a scheduler file."""
    wait: float = 30.0
    """The seconds for which cells wait while the cluster has no worker for them (30)."""
    shard: str | None = None
    """I/N: run the I-th of N parts. `bugmatrix merge` joins their --json."""

    @contextlib.contextmanager
    def site(self, workers: int) -> Iterator[Executor]:
        if not 0 <= self.wait < math.inf:
            raise BadInput(f"--wait {self.wait:g} is not a number of seconds", "Write --wait 600.")
        if self.cluster is None:
            # The run has taken from the cache what it wants of it.
            with contextlib.closing(LocalExecutor(workers, fresh=True)) as pool:
                yield pool
            return
        with connected(self.cluster) as client:
            yield ClusterExecutor(client, self.wait)


ONE_MACHINE = ExecutorOptions()
