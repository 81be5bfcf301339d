"""What all runs of one release have in common, and how that differs from another's. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bugmatrix.bisection.outputs.lines import Line, lines_of
from bugmatrix.bisection.outputs.printed import ANY_LINES, Block, contrast_texts
from bugmatrix.bisection.outputs.returned import LeafDifference, Varying, contrast_trees, joined
from bugmatrix.bisection.outputs.tolerance import Tolerance
from bugmatrix.verdict.output import Leaf, Output

_MASKS = {"<time>", "<date>", "<address>", "<version>"}


@dataclass(frozen=True, eq=False)
class SteadyOutput:
    lines: Sequence[Line]
    leaves: Sequence[Leaf]
    varying: Varying

    @classmethod
    def of(
        cls, runs: Sequence[Output], versions: Mapping[str, str], tolerance: Tolerance
    ) -> "SteadyOutput":
        first, *others = dict.fromkeys(runs)
        lines = lines_of(first.printed, versions)
        varying: Varying = {}
        for run in others:
            lines = contrast_texts(lines, lines_of(run.printed, versions), tolerance).common
            more = contrast_trees(first.returned, run.returned, tolerance, varying).where
            varying = joined(varying, more)
        return cls(lines, first.returned, varying)

    @property
    def varies(self) -> bool:
        return bool(self.varying) or any(line.varies for line in self.lines)

    @property
    def is_empty(self) -> bool:
        return not (self.lines or self.leaves)

    def left_out(self) -> list[str]:
        """Return the lines and leaves of which some part is not compared."""
        lines = [
            f"lines like: {line.text}" if line.tokens == ANY_LINES else line.pattern
            for line in self.lines
            if line.varies or not _MASKS.isdisjoint(line.shape)
        ]
        for path, places in self.varying.items():
            is_part = places and any(e.path == path and e.size > len(places) for e in self.leaves)
            lines.append(f"{'a part of ' if is_part else ''}result{path}")
        return lines


@dataclass(frozen=True)
class OutputDifference:
    """It is true if a value differs."""

    lines: Sequence[Block]
    leaves: Sequence[LeafDifference]
    reformatted: Sequence[Block]
    is_exact: bool

    @classmethod
    def between(
        cls, old: SteadyOutput, new: SteadyOutput, tolerance: Tolerance
    ) -> "OutputDifference":
        text = contrast_texts(old.lines, new.lines, tolerance)
        tree = contrast_trees(old.leaves, new.leaves, tolerance, joined(old.varying, new.varying))
        is_exact = text.is_exact and tree.is_exact
        return cls(text.differing, tree.differing, text.reformatted, is_exact)

    def __bool__(self) -> bool:
        return bool(self.lines or self.leaves)
