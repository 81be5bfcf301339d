"""The last screen of a run: counts, what differs, what is missing, and what to do next."""

import collections
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bugmatrix.case.find import name_of
from bugmatrix.errors import command_line, shown
from bugmatrix.execution.plan import Plan
from bugmatrix.execution.results import Result
from bugmatrix.execution.saving import Saved
from bugmatrix.render.terminal.saving import stale_advice
from bugmatrix.render.terminal.screen import Screen
from bugmatrix.render.text import count, listing
from bugmatrix.verdict.outcome import Untried, Verdict

_ROWS = 22  # of a terminal's 24, which leaves one for nox's last word and one for the prompt
_MOST_LISTED = 5

Series = tuple[str, str]  # its text, and its style or "verdicts"


@dataclass(frozen=True)
class Ending:
    screen: Screen
    plan: Plan
    results: Sequence[Result]
    missed: Sequence[Result]
    refused: dict[str, str]  # the backends that were left out on trying, with the reason
    saved: Sequence[Saved] | None  # None without --record
    interruption: str = ""

    def draw(self) -> None:
        """Print it, with lists as long as the screen has room for."""
        for most in range(_MOST_LISTED, -1, -1):
            lines = [("", ""), *self._counts(), *self._differing(most), *self._missed(most)]
            lines += [*self._records(), *self._left_out(most), *self._next(most)]
            if sum(1 + max(0, len(text) - 1) // self.screen.width for text, _ in lines) <= _ROWS:
                break
        for text, style in lines:
            if style == "verdicts":
                self.screen.verdicts(text)
            else:
                self.screen.line(text, style)

    def _say(self, text: str, indent: int = 0, most: int = 2, style: str = "") -> list[Series]:
        return [(line, style) for line in self.screen.wrap(text, indent, most=most)]

    def _list(self, items: Sequence[str], most: int, lines_each: int) -> Iterator[Series]:
        for item in items[:most]:
            yield from self._say(item, 2, lines_each)
        if most and (rest := items[most:]):
            yield f"  and {len(rest)} more, above", ""

    def _counts(self) -> Iterator[Series]:
        tally = collections.Counter(result.verdict for result in self.results)
        verdicts = ", ".join(f"{tally[verdict]}_{verdict}" for verdict in Verdict if tally[verdict])
        text = f"{count(len(self.results), 'cell')}: {verdicts or 'none ran'}."
        for line in self.screen.wrap(text):
            yield line.replace("_", " "), "verdicts"  # A count stays on its verdict's line.

    def _differing(self, most: int) -> Iterator[Series]:
        advice = " --record saves them." if self.saved is None else ""
        tried = [result for result in self.results if result.entry]
        compared = sum(bool(result.recorded) for result in tried)
        if differing := [result for result in tried if result.differs]:
            cells = count(len(differing), "cell")
            yield from self._say(f"Differing from the records: {cells}.{advice}", style="bold")
            yield from self._list([_difference(result) for result in differing], most, 2)
        elif compared:
            agreeing = "all" if compared == len(self.results) else compared
            yield from self._say(f"Agreeing with the records: {agreeing}.")
        if self.saved is None:
            if stale := sum(result.stale for result in tried):
                yield from self._say(f"With a stale record: {count(stale, 'cell')}.{advice}")
            if new := sum(not r.recorded and not r.stale and r.cell.spec.is_usual for r in tried):
                yield from self._say(f"With no record yet: {count(new, 'cell')}.{advice}")

    def _missed(self, most: int) -> Iterator[Series]:
        if self.missed:
            cells = count(len(self.missed), "cell")
            heading = f"Could not be tried, which says nothing of the bug: {cells}."
            yield from self._say(heading, style="bold")
            seen = [result.observed for result in self.missed]
            reasons = collections.Counter(each.reason for each in seen if isinstance(each, Untried))
            items = [f"{count(number, 'cell')}: {why}" for why, number in reasons.most_common()]
            yield from self._list(items, most, 2)

    def _records(self) -> Iterator[Series]:
        saved = self.saved or ()
        if changed := sum(each.has_changed for each in saved):
            pruned = sum(len(each.pruned) for each in saved)
            removed = f", and removed {count(pruned, 'stale cell')}" if pruned else ""
            yield from self._say(f"Wrote {count(changed, 'record')}{removed}.")
        if unsaved := [reason for each in saved for reason in each.unsaved]:
            text = f"Not saved: {count(len(unsaved), 'cell')}, since {listing(sorted({*unsaved}))}."
            yield from self._say(text, most=3, style="bold")
        stale = [(each.case, each.stale) for each in saved if each.stale]
        for text in stale_advice(stale, self.plan.absent | self.refused):
            yield text, ""

    def _left_out(self, most: int) -> Iterator[Series]:
        plan = self.plan
        untried = sum(result.entry is None for result in self.results) - len(self.missed)
        items = [f"The {name} backend: {reason}." for name, reason in self.refused.items()]
        others = [
            (plan.left_out, f"{count(plan.left_out, 'cell')} outside the default set (--all)"),
            (plan.elsewhere, f"{count(plan.elsewhere, 'cell')} of other shards"),
            (untried, f"{count(untried, 'cell')} that can't exist on this machine"),
            (len(plan.absent), f"{listing(list(plan.absent))}, which this machine lacks"),
            (len(plan.skipped), f"{count(len(plan.skipped), 'case')} for other backends"),
        ]
        if rest := [text for number, text in others if number]:
            items += [f"{text}." for text in rest] if most > 1 else [f"{'; '.join(rest)}."]
        if items:
            yield "Left out:", ""
        for item in items:
            yield from self._say(item, 2, most=3)

    def _next(self, most: int) -> Iterator[Series]:
        if self.interruption:
            yield from self._say(self.interruption)
            return
        if any(each.unsaved for each in self.saved or ()):
            yield from self._say("Next: run those cells again, with --record.")
            return
        if self.missed:
            yield from self._say("Next: mend the cause. The same command tries those cells again.")
            return
        steps = self._steps()[: max(1, most)]
        if steps:
            is_nox = "NOX_CURRENT_SESSION" in os.environ
            yield f"Next{f' (bugmatrix is {shown(sys.argv[0])})' if is_nox else ''}:", ""
        column = max((len(command) for command, _ in steps), default=0)
        for command, purpose in steps:
            line = f"  {command:<{column}}  # {purpose}"
            yield line if len(line) <= self.screen.width else f"  {command}", ""

    def _steps(self) -> list[tuple[str, str]]:
        """Return the commands that follow from these results, each with its purpose."""
        recorded = [r for r in self.results if r.recorded or (r.entry and self.saved is not None)]
        worth = sorted(recorded, key=lambda r: (not r.differs, r.verdict is not Verdict.REPRODUCES))
        if not worth:
            return []
        case = worth[0].cell.case
        steps = [(command_line("show", [name_of(case)]), "its history")]
        if len({result.cell.case.file for result in self.results}) > 1:
            steps.append(("bugmatrix lookup error.log", "is your error known?"))
            steps.append(("bugmatrix report", "all records, as a site"))
        return steps


def _difference(result: Result) -> str:
    assert result.recorded
    was = result.recorded.verdict
    change = (
        f"{was}, with another error" if was is result.verdict else f"{result.verdict}, was {was}"
    )
    return f"{result.cell}: {change}"
