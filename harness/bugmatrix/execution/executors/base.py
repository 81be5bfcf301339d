"""Where jobs are run: on this machine, or on a cluster."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from bugmatrix.runner.runner import Job
from bugmatrix.verdict.outcome import Measurement, Untried


class Executor(Protocol):
    is_local: bool

    def absent(self) -> dict[str, str]:
        """The backends that it doesn't have, with the reason."""

    def run_jobs(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Measurement | Untried]]:
        """Run jobs, which are grouped by environment. Each comes back exactly once."""
