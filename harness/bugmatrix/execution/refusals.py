"""The last refusal of each backend's packages, for the runs that can't reach the index."""

import contextlib

from msgspec.structs import replace

from bugmatrix import cache
from bugmatrix.cells import Cell
from bugmatrix.environment.tools.index import index_url
from bugmatrix.runner.runner import is_built
from bugmatrix.storage import digest, write_atomically
from bugmatrix.verdict.outcome import Measurement, Untried


def with_last_refusal(cell: Cell, seen: Measurement | Untried) -> Measurement | Untried:
    """Note whether the index refused a cell's packages, and mark a mishap that follows a refusal.

    Every run asks the index again. But a run that has all else cached must not fail, once
    there is no network, for a backend that it would have left out.
    """
    if not cell.spec.kit:
        return seen
    path = cache.root() / "refusals" / digest([index_url(), cell.spec.name])
    with contextlib.suppress(OSError, UnicodeError):
        if isinstance(seen, Measurement):
            path.unlink()
        elif seen.refused:
            write_atomically(path, seen.refused.encode(), durable=False)
        elif not seen.impossible and (refused := path.read_text("utf-8")) and not is_built(cell):
            return replace(seen, refused=refused)
    return seen
