"""What the packages of a cell's environment say of themselves."""

import contextlib
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions

from packaging.utils import canonicalize_name

from bugmatrix.cells import Cell
from bugmatrix.environment.provide import provide
from bugmatrix.errors import Unavailable
from bugmatrix.runner.runner import machine


@contextlib.contextmanager
def installed(cell: Cell) -> Iterator[dict[str, Distribution]]:
    """The metadata of the packages from the index in a cell's environment, by name."""
    with machine(alone=False), provide(cell.spec, cell.root) as environment:
        if environment.python is None:
            raise Unavailable(f"the pins exclude each other: {cell.spec}")
        folders = environment.python.parents[1].glob("lib/python*/site-packages")
        found = distributions(path=list(map(str, folders)))
        yield {canonicalize_name(each.name): each for each in found}
