"""pytest-xdist's scheduler, with an environment as its unit of work."""

import re

from xdist.scheduler import LoadScopeScheduling


class ByEnvironment(LoadScopeScheduling):  # type: ignore[misc]
    def _split_scope(self, nodeid: str) -> str:
        cell = re.search(r"::[a-z-]+\[([\w.+-]+)\]$", nodeid)
        return cell[1] if cell else nodeid
