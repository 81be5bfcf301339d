"""The life of one bug: its record, sorted into lines along the releases. Pure."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from bugmatrix.case.model import BACKENDS, Case, Pins
from bugmatrix.cells import matrix_pins, package_of
from bugmatrix.history.series import Column, Releases, ReleaseStatus, Series, states_along
from bugmatrix.record.model import Entry

Kind = Literal["open", "changed", "fixed", "absent", "unknown"]
_KINDS: tuple[Kind, ...] = ("open", "changed", "fixed", "absent", "unknown")
_Cells = dict[str, list[Entry]]  # by their version of one package


class Status(NamedTuple):
    kind: Kind
    words: str


class CaseHistory:
    """`releases` is shared by all cases, and is read only once it has the `versions` of each."""

    def __init__(
        self, case: Case, entries: Sequence[Entry], releases: Mapping[str, Releases]
    ) -> None:
        self.case, self.entries, self._releases = case, entries, releases
        self.package = package_of(case)
        self.columns: dict[Column, list[Entry]] = {}
        for entry in sorted(entries, key=lambda e: (e.source != "lock", _order(e.backend))):
            column = Column(entry.platform, entry.backend, entry.source)
            self.columns.setdefault(column, []).append(entry)
        if not entries:
            self.columns[Column("", case.backends[0], "lock")] = []
        self._lines = dict(self._sorted_into_lines())
        self._strips = dict(self._sorted_into_strips())

    def versions(self) -> Iterator[tuple[str, str]]:
        for (package, _, _), cells in self._lines.items():
            yield from ((package, version) for version in cells)
        for (package, _), cells in self._strips.items():
            yield from ((package, version) for version in cells)

    @functools.cached_property
    def unrecorded(self) -> dict[Column, list[Pins]]:
        """The cells of the matrix that each column lacks."""
        return {
            column: unrecorded_pins(self.case, entries) if column.source == "lock" else []
            for column, entries in self.columns.items()
        }

    @functools.cached_property
    def lines(self) -> list[Series]:
        """Each has cells that differ in the pin of just one package."""
        return [
            Series(package, column, dict(held), self._states(package, cells))
            for (package, column, held), cells in self._lines.items()
        ]

    @functools.cached_property
    def strips(self) -> list[Series]:
        """One for each column, with all its cells, along the package whose bug it is."""
        return [
            Series(package, column, None, self._states(package, cells))
            for (package, column), cells in self._strips.items()
        ]

    @functools.cached_property
    def status(self) -> Status:
        locked = [strip for strip in self.strips if strip.column.source == "lock"]
        found = [self._status_of(strip) for strip in locked or self.strips]
        return min(found, key=lambda each: _KINDS.index(each.kind), default=self._unknown())

    def label(self, column: Column) -> str:
        has_several = len({each.platform for each in self.columns}) > 1
        platform = [column.platform] if has_several else []
        source = [] if column.source == "lock" else [f"local {column.source}"]
        return ", ".join([column.backend, *platform, *source])

    def names(self, package: str) -> list[str]:
        return self._releases[package].names

    def _states(self, package: str, cells: _Cells) -> list[ReleaseStatus]:
        return states_along(self.case, self._releases[package], cells)

    def _sorted_into_lines(
        self,
    ) -> Iterator[tuple[tuple[str, Column, tuple[tuple[str, str], ...]], _Cells]]:
        for column, entries in self.columns.items():
            if column.source != "lock":
                continue
            lines: dict[tuple[str, tuple[tuple[str, str], ...]], _Cells] = {}
            cells = [(entry.pins, [entry]) for entry in entries]
            for pins, found in cells + [(pins, []) for pins in self.unrecorded[column]]:
                for package, version in pins.items():
                    held = tuple(sorted(pin for pin in pins.items() if pin[0] != package))
                    lines.setdefault((package, held), {}).setdefault(version, []).extend(found)
            by_pins = {tuple(sorted(entry.pins.items())): entry for entry in entries}
            for (package, held), line in lines.items():
                # The cell with only the other pins has this package too, as it was resolved.
                if (entry := by_pins.get(held)) and (resolved := entry.version_of(package)):
                    line.setdefault(resolved, []).append(entry)
                yield (package, column, held), line

    def _sorted_into_strips(self) -> Iterator[tuple[tuple[str, Column], _Cells]]:
        if package := self.package:
            for column, entries in self.columns.items():
                named = [pins[package] for pins in self.unrecorded[column] if package in pins]
                cells: _Cells = {version: [] for version in named}
                for entry in entries:
                    if version := entry.version_of(package):
                        cells.setdefault(version, []).append(entry)
                if cells:
                    yield (package, column), cells

    def _status_of(self, strip: Series) -> Status:
        names, known = self.names(strip.package), strip.known()
        if not known:
            return self._unknown()
        last = strip.states[known[-1]]
        if last.has_the_bug:
            return Status("open", f"still in {names[known[-1]]}")
        if not any(strip.states[place].has_the_bug for place in known):
            return Status("absent", "not reproduced" if self.case.symptom else "passes")

        def is_alike(place: int) -> bool:
            state = strip.states[place]
            return state.passes == last.passes and not state.has_the_bug

        first = names[list(itertools.takewhile(is_alike, reversed(known)))[-1]]
        if last.passes:
            return Status("fixed", f"fixed by {first}")
        return Status("changed", f"changed by {first}")

    def _unknown(self) -> Status:
        if not self.entries:
            return Status("unknown", "not recorded")
        is_fresh = any(entry.is_fresh(self.case) for entry in self.entries)
        return Status("unknown", "undecided" if is_fresh else "stale")


def unrecorded_pins(case: Case, entries: Iterable[Entry]) -> list[Pins]:
    """Return the pins of the matrix's cells that none of these entries ran on a lock."""
    recorded = {frozenset(entry.pins.items()) for entry in entries if entry.source == "lock"}
    wanted = {frozenset(pins.items()): pins for pins in matrix_pins(case)}
    return [pins for key, pins in wanted.items() if key not in recorded]


def _order(backend: str) -> int:
    return BACKENDS.index(backend) if backend in BACKENDS else len(BACKENDS)
