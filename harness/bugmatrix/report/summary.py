"""The findings of a bisection as Markdown, to paste into a bug report."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from bugmatrix.bisection.blame import Blame
from bugmatrix.bisection.commits import Culprit
from bugmatrix.bisection.findings import Border, Findings, Step, Transition
from bugmatrix.bisection.strategy import alike
from bugmatrix.cells import Cell
from bugmatrix.environment.git import Commit
from bugmatrix.environment.spec import PLATFORM
from bugmatrix.report.markdown import code, fenced
from bugmatrix.report.text import count, listing
from bugmatrix.report.wording import MOST_LINES, describe, error_lines, message_diff
from bugmatrix.verdict.outcome import Measurement, Untried, Verdict

_COMMITS_LISTED = 10


def summary(findings: Findings, rebuild: Callable[[Cell], str]) -> str:
    axis, steps = findings.axis, findings.steps
    along = "with its dependencies as of" if axis.noun == "day" else f"on {axis.name}"
    blocks = [f"## {code(findings.case.path.name)} {along} {_span(steps)}", answer(findings)]
    for transition in findings.transitions:
        blocks += _transition(findings, transition, rebuild)
    for border in findings.borders:
        blocks += _border(findings, border, rebuild)
    blocks += ["### History", "\n".join(_history(findings)), " ".join(_method(findings))]
    return "\n\n".join(blocks)


def answer(findings: Findings) -> str:
    """The whole result in a sentence."""
    axis, steps = findings.axis, findings.steps
    measured = [step for step in steps if isinstance(step.seen, Measurement)]
    usable = [step for step in measured if step.verdict is not Verdict.INCOMPATIBLE]
    changes = ", ".join(
        f"{change} {listing([_when(findings, each) for each in transitions])}"
        for change, transitions in itertools.groupby(findings.transitions, lambda each: each.change)
    )
    if not findings.complete:
        return (
            f"Interrupted, so this is not the whole history. So far: {changes or 'no transition'}."
        )
    if changes:
        return f"{changes[0].upper()}{changes[1:]}."
    if not measured:
        return f"No {axis.noun} could be tried, which says nothing about the bug."
    if not usable:
        error = code(describe(measured[-1].outcome))
        return (
            f"No transition: it is incompatible with every {axis.noun} that could be tried, which"
            f" says nothing about the bug. On {measured[-1].label}: {error}"
        )
    where = f"every {axis.noun} that was run"
    where += "" if len(usable) == len(measured) else " and is compatible"
    if usable[-1].outcome.passed:
        return f"No transition: it passes on {where}."
    return f"No transition: it fails in one way on {where}: {code(describe(usable[-1].outcome))}"


def _when(findings: Findings, transition: Transition) -> str:
    old, new = transition.old.label, transition.new.label
    name = findings.axis.prefix
    if transition.skipped:
        return f"after {name}{old} and by {new}"
    if findings.axis.noun != "day":
        return f"in {name}{new}"
    versions = transition.new.measurement.versions
    blamed = transition.blame.packages if transition.blame else ()
    releases = listing([f"{each} {versions[each]}" for each in blamed if each in versions])
    return f"on {new}" + (f" by {releases}" if releases else "")


def _transition(findings: Findings, each: Transition, rebuild: Callable[[Cell], str]) -> list[str]:
    sides = (each.old, each.new)
    facts = list(_blame(each, each.blame)) if each.blame and not each.new.cell.snapshot else []
    facts += _culprit(each.culprit) if each.culprit else []
    facts += _skipped(each.skipped)
    runs = [f"{s.failed_runs} of {len(s.measurement.outcomes)} on {s.label}" for s in sides]
    facts.append(f"- Runs that failed: {', '.join(runs)}.")
    notes = dict.fromkeys(note for step in sides for note in step.measurement.notes)
    facts += [f"- Note: {code(note)}" for note in notes]
    return [
        f"### {each.change.capitalize()} {_when(findings, each)}",
        fenced("diff", message_diff(each.old.outcome, each.new.outcome)),
        "\n".join(facts),
        fenced("sh", [f"{rebuild(step.cell)}  # {step.verdict}" for step in sides]),
    ]


def _blame(transition: Transition, blame: Blame) -> Iterator[str]:
    old, new = transition.old.measurement.versions, transition.new.measurement.versions

    def moved(names: Sequence[str], mark: str = "") -> str:
        return listing(
            [f"{mark}{n}{mark} {old.get(n, '(absent)')} → {new.get(n, '(absent)')}" for n in names]
        )

    yield f"- To blame: {moved(blame.packages, '**') or 'no package differs'}."
    if len(blame.packages) > 1:
        reasons = [*blame.ties, *(_why_not(swap.seen) for swap in blame.unresolved)]
        because = "; ".join(map(code, list(dict.fromkeys(reasons))[:3]))
        yield f"  They can't be tried apart, so they are named together{because and ': '}{because}."
    if innocent := [name for name in blame.differing if name not in blame.packages]:
        yield f"  That alone flips the outcome. Also different: {listing(innocent)}."


def _why_not(seen: Measurement | Untried) -> str:
    if isinstance(seen, Untried):
        return seen.reason
    return f"a mixture gives {describe(seen.outcomes[-1])}"


def _culprit(culprit: Culprit) -> Iterator[str]:
    def named(commit: Commit) -> str:
        return f"{commit.id[:12]} of {commit.date}, {code(commit.subject)}"

    match culprit.commits:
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
        "\n".join([nearest, *_skipped(border.skipped)]),
        fenced("sh", [rebuild(step.cell)]),
    ]


def _history(findings: Findings) -> Iterator[str]:
    for stretch in _stretches([s for s in findings.steps if s.verdict is not Verdict.UNAVAILABLE]):
        measured = [step for step in stretch if step.seen]
        if not measured:
            yield f"- {_span(stretch)}: not tried"
            continue
        shown = measured[-1]
        said = describe(shown.outcome)
        is_ours = shown.outcome.kind in ("timeout", "signal")
        error = "" if shown.outcome.passed else f" ({said if is_ours else code(said, 100)})"
        word = next((s.verdict for s in measured if s.verdict is not Verdict.FLAKY), shown.verdict)
        yield f"- {_span(stretch)}: {word}{error}"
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
    if step.verdict is not Verdict.FLAKY:
        return step.label
    return f"{step.label} (flaky: {step.failed_runs} of {len(step.measurement.outcomes)} failed)"


def _ranges(findings: Findings, steps: Sequence[Step]) -> str:
    labels = {step.label for step in steps}
    runs = itertools.groupby(findings.steps, lambda step: step.label in labels)
    return ", ".join(_span(list(run)) for inside, run in runs if inside)


def _span(steps: Sequence[Step]) -> str:
    return " to ".join(dict.fromkeys([steps[0].label, steps[-1].label]))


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
    if case.symptom and findings.complete and not findings.saw_the_bug:
        yield f"None showed the symptom, {code(str(case.symptom))}."
    measured = [step.seen for step in findings.steps if isinstance(step.seen, Measurement)]
    outcomes = [outcome for seen in measured for outcome in seen.outcomes]
    if any(outcome.kind == "timeout" for outcome in outcomes):
        yield f"A hang is a run with no end within {case.time_limit:g} s."
    if any(each.type == "SystemExit" and each.message in ("", "0") for each in outcomes):
        yield "`sys.exit(0)` is no pass: a script passes only by reaching its end."
    if findings.varying:
        names = listing([code(name) for name in findings.varying])
        yield f"The message of {names} differs from run to run, so only its type was compared."
