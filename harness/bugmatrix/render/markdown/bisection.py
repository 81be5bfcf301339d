"""The findings of a bisection as Markdown, to paste into a bug report."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from bugmatrix.bisection.blame import Blame, Swap
from bugmatrix.bisection.commits import Culprit
from bugmatrix.bisection.findings import Border, Findings, Step, Transition
from bugmatrix.bisection.strategy import alike
from bugmatrix.cells import Cell
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.environment.tools.git import Commit
from bugmatrix.render.markdown.headline import answer, runs_of, span, when
from bugmatrix.render.markdown.syntax import code, fenced
from bugmatrix.render.text import count, listing
from bugmatrix.render.wording import MOST_LINES, describe, error_lines, message_diff
from bugmatrix.verdict.outcome import Measurement, Untried, Verdict

_COMMITS_LISTED = 10
_REASONS_LISTED = 4


def summary(findings: Findings, rebuild: Callable[[Cell], str]) -> str:
    axis, steps = findings.axis, findings.steps
    along = "with its dependencies as of" if axis.noun == "day" else f"on {axis.name}"
    blocks = [f"## {code(findings.case.path.name)} {along} {span(steps)}", answer(findings)]
    for transition in findings.transitions:
        blocks += _transition(findings, transition, rebuild)
    for border in findings.borders:
        blocks += _border(findings, border, rebuild)
    blocks += ["### History", "\n".join(_history(findings)), " ".join(_method(findings))]
    return "\n\n".join(blocks)


def _transition(findings: Findings, each: Transition, rebuild: Callable[[Cell], str]) -> list[str]:
    sides = (each.old, each.new)
    facts = list(_cause(each))
    runs = [f"{s.failed_runs} of {len(s.measurement.outcomes)} on {s.label}" for s in sides]
    facts.append(f"- Runs that failed: {', '.join(runs)}.")
    notes = dict.fromkeys(note for step in sides for note in step.measurement.notes)
    facts += [f"- Note: {code(note)}" for note in notes]
    return [
        f"### {each.change.capitalize()} {when(findings, each)}",
        fenced("diff", message_diff(each.old.outcome, each.new.outcome)),
        "\n".join(facts),
        fenced("sh", [f"{rebuild(step.cell)}  # {step.verdict}" for step in sides]),
    ]


def _cause(each: Transition | Border) -> Iterator[str]:
    if each.blame and not each.new.cell.snapshot:
        yield from _blame(each, each.blame)
    if each.culprit:
        yield from _culprit(each.culprit)
    yield from _skipped(each.skipped)


def _blame(each: Transition | Border, blame: Blame) -> Iterator[str]:
    old, new = each.old.measurement.versions, each.new.measurement.versions

    def moved(names: Sequence[str], mark: str = "") -> str:
        return listing(
            [f"{mark}{n}{mark} {old.get(n, '(absent)')} → {new.get(n, '(absent)')}" for n in names]
        )

    because = "; ".join(map(code, why_together(blame)[:_REASONS_LISTED]))
    if blame.gave_up:
        yield f"- No package could be singled out. The cause is among {moved(blame.packages)}."
        yield f"  The search stopped at its limit of mixtures{because and ': '}{because}."
    else:
        yield f"- To blame: {moved(blame.packages, '**') or 'no package differs'}."
        if len(blame.packages) > 1:
            lead = "They can't be tried apart, so they are named together"
            yield f"  {lead}{because and ': '}{because}."
    if innocent := [name for name in blame.differing if name not in blame.packages]:
        yield f"  That alone flips the outcome. Also different: {listing(innocent)}."


def why_together(blame: Blame) -> list[str]:
    """Return the reasons for which the packages of a blame were not told apart."""
    misses = [why_neither(swap) for swap in blame.unresolved]
    return list(dict.fromkeys([*misses, *blame.ties] if blame.gave_up else [*blame.ties, *misses]))


def why_neither(swap: Swap) -> str:
    """Return the reason for which a mixture took no side."""
    if isinstance(swap.seen, Untried):
        return swap.seen.reason
    return f"a mixture gives {describe(swap.seen.outcomes[-1])}"


def _culprit(culprit: Culprit) -> Iterator[str]:
    def named(commit: Commit) -> str:
        return f"{commit.id[:12]} of {commit.date}, {code(commit.subject)}"

    match culprit.commits:
        case () if culprit.witness:
            yield f"- No commit is to blame: {code(culprit.reason, 300)}"
        case ():
            yield f"- No commit was found: {code(culprit.reason, 300)}"
        case (only,):
            yield f"- Commit: {named(only)}"
        case several:
            yield f"- One of {len(several)} commits, of which all but the last can't be compared:"
            yield from ["  - ..."] * (len(several) > _COMMITS_LISTED)
            yield from (f"  - {named(commit)}" for commit in several[-_COMMITS_LISTED:])
    if culprit.merge:
        yield f"- Merged by: {named(culprit.merge)}"


def _skipped(steps: Sequence[Step]) -> Iterator[str]:
    for verdict, group in itertools.groupby(steps, lambda step: step.verdict):
        labels = listing([step.label for step in group])
        yield f"- In between, and skipped as {verdict}: {labels}."


def _border(findings: Findings, border: Border, rebuild: Callable[[Cell], str]) -> list[str]:
    step, name = border.incompatible, findings.axis.prefix
    is_lower = border.side == "lower"
    nearest = f"- The {'first' if is_lower else 'last'} that is not: {border.compatible.label}."
    return [
        f"### Incompatible {'up to' if is_lower else 'from'} {name}{step.label}",
        fenced("text", error_lines(step.outcome)[:MOST_LINES]),
        "\n".join([nearest, *_cause(border)]),
        fenced("sh", [rebuild(step.cell)]),
    ]


def _history(findings: Findings) -> Iterator[str]:
    for stretch in _stretches([s for s in findings.steps if s.verdict is not Verdict.UNAVAILABLE]):
        measured = [step for step in stretch if step.seen]
        if not measured:
            yield f"- {span(stretch)}: not tried"
            continue
        shown = measured[-1]
        said = describe(shown.outcome)
        is_ours = shown.outcome.kind in ("timeout", "signal")
        error = "" if shown.outcome.passed else f" ({said if is_ours else code(said, 100)})"
        word = next((s.verdict for s in measured if s.verdict is not Verdict.FLAKY), shown.verdict)
        yield f"- {span(stretch)}: {word}{error}"
        yield f"  - Run: {', '.join(map(_with_counts, measured))}"
        if inferred := _ranges(findings, [step for step in stretch if not step.seen]):
            yield f"  - Inferred: {inferred}"
    reasons: dict[str, list[Step]] = {}
    for step in findings.steps:
        if isinstance(step.seen, Untried):
            reasons.setdefault(step.seen.reason.replace(step.label, "*"), []).append(step)
    for steps in reasons.values():
        assert isinstance(steps[-1].seen, Untried)
        such = " as in" if len(steps) > 1 else ""
        yield f"- {_ranges(findings, steps)}: unavailable,{such} {code(steps[-1].seen.reason)}"


def _stretches(steps: Sequence[Step]) -> list[list[Step]]:
    stretches: list[list[Step]] = []
    for step in steps:
        last = stretches[-1][-1] if stretches else None
        if last and (alike(last.sight, step.sight) or last.sight == step.sight):
            stretches[-1].append(step)
        else:
            stretches.append([step])
    return stretches


def _with_counts(step: Step) -> str:
    if not step.is_unsteady:
        return step.label
    return f"{step.label} (flaky: {step.failed_runs} of {len(step.measurement.outcomes)} failed)"


def _ranges(findings: Findings, steps: Sequence[Step]) -> str:
    return ", ".join(map(span, runs_of(findings, steps)))


def _method(findings: Findings) -> Iterator[str]:
    case, noun = findings.case, findings.axis.noun
    evidence = [step.evidence for step in findings.steps]
    cached, inferred = evidence.count("cached"), evidence.count("inferred")
    yield (
        f"Of {count(len(evidence), noun)}, bugmatrix ran {findings.probes}"
        + (f" and knew {cached} from earlier runs" if cached else "")
        + f", on {PLATFORM} ({findings.steps[0].cell.backend})."
    )
    if inferred:
        yield (
            f"{inferred} {'is' if inferred == 1 else 'are'} inferred from the {noun}s on either"
            " side, so a short-lived change could hide there; `--every` runs them all."
        )
    measured = [step.seen for step in findings.steps if isinstance(step.seen, Measurement)]
    outcomes = [outcome for seen in measured for outcome in seen.outcomes]
    if any(outcome.kind == "timeout" for outcome in outcomes):
        yield f"A hang is a run with no end within {case.time_limit:g} s."
    if findings.varying:
        names = listing([code(name) for name in findings.varying])
        yield f"The message of {names} differs from run to run, so rewordings of it were ignored."
