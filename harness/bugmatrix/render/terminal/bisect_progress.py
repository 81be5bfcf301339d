"""What a bisection shows while it runs: a line for each probe and, on a terminal, a live strip."""

import contextlib
import string
from collections.abc import Iterator, Sequence

from rich.text import Text

from bugmatrix import logs
from bugmatrix.bisection.blame import Swap
from bugmatrix.bisection.findings import Step, steps_of
from bugmatrix.bisection.search import Axis, Search
from bugmatrix.bisection.strategy import OutcomeClass, Pair, alike
from bugmatrix.errors import shown
from bugmatrix.render.markdown.bisection import why_neither
from bugmatrix.render.terminal.run_progress import Progress
from bugmatrix.render.terminal.screen import STYLES, Screen
from bugmatrix.render.text import count, plain
from bugmatrix.render.wording import describe
from bugmatrix.verdict.outcome import PASSING, Measurement, Untried, Verdict

_MARKS = {Verdict.INCOMPATIBLE: "#:", Verdict.UNAVAILABLE: "__"} | dict.fromkeys(PASSING, "+-")
_KEY = "+ passes  A B fail  # incompatible  _ unavailable  - a b : inferred  ? running"


class Timeline(Progress):
    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self._letters: list[OutcomeClass] = []
        self._raised = False

    @contextlib.contextmanager
    def showing(self, axis: Axis) -> Iterator[None]:
        case, say = axis.cells[0].case, self._screen.paragraph
        steps = count(len(axis.labels), axis.noun) + f" of {axis.name}" * (axis.noun != "day")
        say(f"Plan: {steps}, from {axis.labels[0]} to {axis.labels[-1]}.", style="bold")
        if axis.absent:
            say(f"{len(axis.absent)} of them can't be installed here.", 2)
        if not case.has_header:
            say(f"From the imports: {', '.join(case.dependencies) or 'no package'}.", 2)
        say(f"A run that takes over {case.time_limit:g} s is a hang.", 2)
        self._screen.line(f"  Log: {shown(logs.path())}")
        self._screen.line()
        with self._screen.footer() as self._show:
            yield

    def announce(self, text: str) -> None:
        self._say("", text)

    def news(self, text: str) -> None:
        if not text.startswith("building"):  # Most builds are for a probe that has its own line.
            super().news(text)

    def step(self, search: Search, ended: int | None) -> None:
        steps = steps_of(search)
        if ended is not None:
            self._probe(steps[ended], search.axis.prefix + steps[ended].label)
        if search.repeats.raised and not self._raised:
            self._raised, runs = True, search.repeats.to_confirm
            self.announce(
                f"A hang, or runs that disagree: a pass now takes {runs} runs to believe."
            )
        self._show(self._strip(steps, search.running))

    def _probe(self, step: Step, name: str) -> None:
        word = Verdict.PASSES if step.verdict in PASSING else step.verdict
        if isinstance(step.seen, Untried):
            detail = f": {step.seen.reason}"
        else:
            runs = len(step.measurement.outcomes)
            detail = f", {step.failed_runs} of {runs} runs failed" if runs > 1 else ""
            detail = f", {runs} runs" if runs > 1 and not step.is_unsteady else detail
            detail += ", cached" if step.evidence == "cached" else ""
            detail += "" if step.outcome.passed else f": {describe(step.outcome)}"
        self._say("", f"{word:<12} {name}{detail}", most=1)

    def swap(self, search: Search, pair: Pair, swap: Swap) -> None:
        old, new = (search.axis.labels[step] for step in pair)
        word = {"old": f"like {old}", "new": f"like {new}", None: "like neither"}[swap.side]
        word = word if isinstance(swap.seen, Measurement) else "can't be had"
        self._say("", f"{word:<12} {old} with the new {', '.join(sorted(swap.taken))}", most=1)
        if swap.side is None:
            self._say("", f"{'':<12} because {why_neither(swap)}", most=3)

    def _strip(self, steps: Sequence[Step], running: set[int]) -> Text:
        """One mark for each step; or, where they are too many, for the most telling of a few."""
        marks = [("?", "bold") if at in running else self._mark(s) for at, s in enumerate(steps)]
        ends = steps[0].label, steps[-1].label
        room = max(10, self._screen.width - len(" ".join(ends)) - 2)
        size = -(-len(steps) // room)
        order = sorted(range(len(steps)), key=lambda at: (at in running, bool(steps[at].seen)))
        chosen = dict(sorted({at // size: marks[at] for at in order}.items()))
        first, last = map(plain, ends)
        return Text.assemble(f"\n{first} ", *chosen.values(), f" {last}\n", (_KEY, "dim"))

    def _mark(self, step: Step) -> tuple[str, str]:
        if step.verdict is None:
            return ".", "dim"
        marks = _MARKS.get(step.verdict)
        if not marks:
            if not any(alike(step.sight, known) for known in self._letters):
                self._letters.append(step.sight)
            number = next(i for i, known in enumerate(self._letters) if alike(step.sight, known))
            marks = string.ascii_uppercase[number % 26] + string.ascii_lowercase[number % 26]
        style = STYLES[Verdict.PASSES if step.verdict in PASSING else step.verdict]
        return marks[step.evidence == "inferred"], style
