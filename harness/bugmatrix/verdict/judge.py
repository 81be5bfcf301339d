"""What outcomes mean for the reported error."""

from collections.abc import Iterable, Sequence

import msgspec

from bugmatrix.case.model import Symptom
from bugmatrix.verdict.masking import contains
from bugmatrix.verdict.outcome import Outcome, Verdict

_PASS = Outcome("pass")


def judge(
    symptom: Symptom | None,
    outcomes: Sequence[Outcome],
    workaround: Outcome | None,
    older_reproduces: bool = False,
) -> Verdict:
    """The first rule that applies decides. A cell with no outcome is never brought here."""
    seen = distinct(symptom, outcomes)
    if len(seen) > 1:
        return Verdict.FLAKY
    outcome = seen[0]
    if symptom and matches(symptom, outcome):
        return Verdict.REPRODUCES
    if outcome.passed:
        if not symptom:
            return Verdict.PASSES
        return Verdict.FIXED if older_reproduces else Verdict.UNAFFECTED
    if outcome.kind == "conflict" or outcome.origin == "lacks":
        return Verdict.INCOMPATIBLE
    if not symptom:
        return Verdict.FAILS
    if outcome.origin == "import" or (workaround and workaround.signature == outcome.signature):
        return Verdict.INCOMPATIBLE
    return Verdict.CHANGED


def distinct(symptom: Symptom | None, outcomes: Sequence[Outcome]) -> tuple[Outcome, ...]:
    """The outcomes that differ for this symptom, in an order that doesn't depend on luck."""
    if len(outcomes) == 1:
        return (_in_light_of(symptom, outcomes[0]),)
    seen: dict[tuple[str, ...], Outcome] = {}
    for outcome in outcomes:
        outcome = _in_light_of(symptom, outcome)
        seen.setdefault(outcome.signature, outcome)
    return tuple(seen[signature] for signature in sorted(seen))


def _in_light_of(symptom: Symptom | None, outcome: Outcome) -> Outcome:
    """Libraries warn all the time, so a warning is an outcome only where it is the symptom."""
    if outcome.kind not in ("pass", "warning"):
        return msgspec.structs.replace(outcome, warnings=()) if outcome.warnings else outcome
    warnings = outcome.warnings if outcome.passed else (outcome,)
    for warning in warnings:
        if symptom and matches(symptom, warning):
            return warning
    return _PASS


def matches(symptom: Symptom, outcome: Outcome) -> bool:
    if symptom.message and not contains(outcome.message, symptom.message):
        return False
    # A broken installation raises TypeError and crashes too. Only a message tells it from the bug.
    if outcome.origin == "import" and not symptom.message:
        return False
    match symptom.kind:
        case "raises":
            return outcome.kind == "exception" and _is_of_type(outcome, symptom.names)
        case "warns":
            return outcome.kind == "warning" and _is_of_type(outcome, symptom.names)
        case "wrong_value":
            return outcome.origin == "check"
        case "crashes":
            return outcome.kind == "signal" and outcome.type in (symptom.names or [outcome.type])
        case "hangs":
            return outcome.kind == "timeout"


def _is_of_type(outcome: Outcome, names: Iterable[str]) -> bool:
    # By the last part alone: a type's public name is seldom where it is defined.
    own = {name.rpartition(".")[2] for name in (outcome.type, *outcome.bases, "BaseException")}
    return any(name.rpartition(".")[2] in own for name in names)
