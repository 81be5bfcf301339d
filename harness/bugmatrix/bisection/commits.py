"""From a transition to the commit that made it."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from bugmatrix.bisection.comparison import OutcomeComparer
from bugmatrix.bisection.search import Axis, Search
from bugmatrix.bisection.source import Source
from bugmatrix.bisection.strategy import INCOMPATIBLE, UNAVAILABLE, History, OutcomeClass, Pair
from bugmatrix.cells import Cell
from bugmatrix.environment.tools.git import Commit
from bugmatrix.errors import Unavailable
from bugmatrix.verdict.outcome import Measurement, Untried


@dataclass(frozen=True)
class Culprit:
    """Either commits or a reason."""

    commits: tuple[Commit, ...] = ()  # the last behaves like the new side; the others can't tell
    merge: Commit | None = None  # that brought it to the main line
    reason: str = ""
    # It behaves like each side in that side's environment, so the cause is in another package.
    witness: Commit | None = None


class _BetweenSides(Search):
    """A commit is like one of the two sides or is skipped: between releases, much is broken."""

    budget = 0

    def __init__(self, axis: Axis, outer: Search, pair: Pair) -> None:
        super().__init__(axis, outer.pool, outer.repeats, outer.watch)
        self._outer, self._pair = outer, pair

    def history(self) -> History:
        """Once both sides have shown, where the broken commits begin beyond them doesn't matter."""
        history = super().history()
        if not history.differing(inside := history.comparable):
            return history
        beyond = [step for step in range(history.size) if not inside[0] <= step <= inside[-1]]
        return History(history.size, dict.fromkeys(beyond, UNAVAILABLE) | dict(history.seen))

    def _sight(self, lens: OutcomeComparer, seen: Measurement | Untried) -> OutcomeClass:
        if side := self._outer.side(self._pair, seen):
            return frozenset({side})
        return UNAVAILABLE if isinstance(seen, Untried) else INCOMPATIBLE

    def _sweep(self) -> int:
        return 0

    def _doubtful_ends(self, history: History) -> dict[int, int]:
        return {}


class CommitFinder:
    def __init__(self, source: Source, search: Search, pair: Pair) -> None:
        self._source, self._repository = source, source.repository
        self._search, self._pair = search, pair
        self._sights: dict[tuple[str, Commit], OutcomeClass] = {}  # by environment and commit

    def find(self) -> Culprit:
        try:
            if self._search.axis.noun == "commit":
                return self._within(self._search, self._pair)
            return self._between_releases()
        except Unavailable as error:
            return Culprit(reason=str(error))

    def _between_releases(self) -> Culprit:
        search, source = self._search, self._source
        old, new = (search.measurements[step].versions[source.package] for step in self._pair)
        cells = [search.axis.cells[step] for step in self._pair]
        end = source.end_of(Version(new))
        modules = source.modules(end, cells[1])
        line = self._repository.line(source.start_of(Version(old)), end, modules)
        # jax's commits need the old jaxlib up to some point, and the new one after it.
        for cell in cells:
            if culprit := self._along(line, modules, cell):
                return culprit
        if witness := next((commit for commit in line if self._follows(commit, cells)), None):
            reason = (
                f"commit {witness.id[:12]} behaves like {old} in the environment of {old}, and like"
                f" {new} in that of {new}, so the change is not in the commits of {source.package}"
            )
            return Culprit(reason=reason, witness=witness)
        if self._repository.is_shallow:
            raise Unavailable("the clone is shallow; `git fetch --unshallow --tags` completes it")
        reason = f"no commit from {old} to {new} shows it, in the environment of either"
        if not source.tagged(Version(new)):
            reason += f". The clone has no tag for {new}, and may lack the commit"
        raise Unavailable(reason)

    def _follows(self, commit: Commit, cells: Sequence[Cell]) -> bool:
        """Return whether a commit took the side of each environment in which it ran."""
        sights = [self._sights.get((cell.spec.name, commit)) for cell in cells]
        return sights == [frozenset({"old"}), frozenset({"new"})]

    def _along(
        self, line: Sequence[Commit], modules: tuple[str, ...], cell: Cell
    ) -> Culprit | None:
        if len(line) < 2:
            return None
        # Either end may be broken in this environment, so two between them are tried as well.
        axis = self._source.axis(line, modules, cell, reach=len(line) // 3 + 1)
        search = _BetweenSides(axis, self._search, self._pair)
        search.run()
        seen = search.history().seen
        self._sights |= {(cell.spec.name, line[step]): sight for step, sight in seen.items()}
        # Of a change that was reverted and made again, the last is the one that was released.
        found = [pair for pair in search.transitions() if "new" in seen[pair[1]]]
        return self._within(search, found[-1]) if found else None

    def _within(self, search: Search, pair: Pair) -> Culprit:
        """The commits of a transition; or, if that is one merge, those of its branch."""
        cells = search.axis.cells[pair[0] + 1 : pair[1] + 1]
        snapshots = [cell.snapshot for cell in cells if cell.snapshot]
        commits = tuple(self._repository.commit(each.commit) for each in snapshots)
        if len(commits) == 1 and len(commits[0].parents) == 2:
            modules = snapshots[0].modules
            main, branch = map(self._repository.commit, commits[0].parents)
            if inner := self._along(
                self._repository.line(main, branch, modules), modules, cells[0]
            ):
                return Culprit(inner.commits, commits[0])
        return Culprit(commits)
