"""The findings of a bisection as JSON."""

from collections.abc import Callable

from bugmatrix.bisection.commits import Culprit
from bugmatrix.bisection.findings import Border, Findings, Step, Transition
from bugmatrix.cells import Cell
from bugmatrix.render.json.common import Document, of_error
from bugmatrix.render.markdown.bisection import why_together
from bugmatrix.render.markdown.headline import answer
from bugmatrix.render.wording import message_diff
from bugmatrix.verdict.outcome import Measurement, Untried


def of_findings(findings: Findings, rebuild: Callable[[Cell], str]) -> Document:
    borders = [
        {
            "side": border.side,
            "incompatible": border.incompatible.label,
            "compatible": border.compatible.label,
            "skipped": [step.label for step in border.skipped],
            "error": of_error(border.incompatible.outcome),
            **_cause(border),
            "command": rebuild(border.incompatible.cell),
        }
        for border in findings.borders
    ]
    return {
        "case": findings.case.slug,
        "package": findings.axis.name or None,
        "answer": answer(findings),
        "transitions": [_transition(each, rebuild) for each in findings.transitions],
        "borders": borders,
        "history": [_step(step) for step in findings.steps],
        "probes": findings.probes,
        "complete": findings.complete,
    }


def _transition(transition: Transition, rebuild: Callable[[Cell], str]) -> Document:
    old, new = transition.old, transition.new

    def side(step: Step) -> Document:
        packages = dict(step.measurement.versions)
        environment = {"python": packages.pop("python"), "packages": packages}
        notes = step.measurement.notes
        return _step(step) | environment | {"notes": notes, "command": rebuild(step.cell)}

    return {
        "from": old.label,
        "to": new.label,
        "change": transition.change,
        "skipped": [step.label for step in transition.skipped],
        "diff": "\n".join(message_diff(old.outcome, new.outcome)),
        **_cause(transition),
        "before": side(old),
        "after": side(new),
    }


def _cause(each: Transition | Border) -> Document:
    blame, culprit = each.blame, each.culprit or Culprit()
    commits = [{"id": c.id, "date": c.date, "subject": c.subject} for c in culprit.commits]
    return {
        "blame": sorted(blame.packages) if blame else [],
        "inseparable": bool(blame and len(blame.packages) > 1),
        "why_together": why_together(blame) if blame else [],
        "gave_up": bool(blame and blame.gave_up),
        "commit": commits[0]["id"] if len(commits) == 1 else None,
        "commits": commits,
        "merge": culprit.merge and culprit.merge.id,
        "no_commit": culprit.reason or None,
    }


def _step(step: Step) -> Document:
    measured = isinstance(step.seen, Measurement)
    return {
        "at": step.label,
        "verdict": step.verdict,
        "evidence": step.evidence,
        "runs": len(step.measurement.outcomes) if measured else 0,
        "failed": step.failed_runs if measured else 0,
        "error": of_error(step.outcome) if measured and not step.outcome.passed else None,
        "reason": step.seen.reason if isinstance(step.seen, Untried) else None,
    }
