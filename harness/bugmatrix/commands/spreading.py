"""The flags of `run` that say where its cells go."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from cyclopts import Parameter

from bugmatrix.cluster.connection import connected
from bugmatrix.cluster.site import Cluster
from bugmatrix.errors import BadInput
from bugmatrix.run.pool import Pool
from bugmatrix.run.site import Site


@Parameter(name="*", group="Across machines")
@dataclasses.dataclass(frozen=True, kw_only=True)
class Spreading:
    cluster: str | None = None
    """Run on the Dask cluster with this scheduler: an address, or a scheduler file."""
    wait: float = 30.0
    """The seconds for which cells wait while the cluster has no worker for them (30)."""
    shard: str | None = None
    """I/N: run the I-th of N parts. `bugmatrix merge` joins their --json."""

    @contextlib.contextmanager
    def site(self, workers: int, log: Path, tell: Callable[[str], None]) -> Iterator[Site]:
        if not 0 <= self.wait < math.inf:
            raise BadInput(f"--wait {self.wait:g} is not a number of seconds", "Write --wait 600.")
        if self.cluster is None:
            # The run has taken from the cache what it wants of it.
            with contextlib.closing(Pool(workers, log, tell, fresh=True)) as pool:
                yield pool
            return
        with connected(self.cluster, log) as client:
            yield Cluster(client, self.wait, log)


ONE_MACHINE = Spreading()
