"""Comparing the results of a test suite between two runs. Pure."""

from collections.abc import Collection, Iterable, Sequence

from bugmatrix.verdict.outcome import FailedTest, Measurement, Outcome


def passed_tests(outcome: Outcome) -> tuple[str, ...]:
    return outcome.suite.passed if outcome.suite else ()


def broken_in(outcome: Outcome, tests: Iterable[str]) -> list[FailedTest]:
    """Return those of some tests that fail in a run, or that its failure kept from running."""
    if outcome.passed:
        return []
    passed, failed = set(passed_tests(outcome)), {t.id: t.error for t in outcome.failed_tests}
    # A crash or a hang ends the whole run, as does a failure before any test.
    fatal = next((e for e in failed.values() if e.kind not in ("exception", "pass")), None)
    if not failed and not passed:
        fatal = outcome
    found = []
    for test in (test for test in tests if test not in passed):
        error = next((failed[name] for name in holders(test) if name in failed), fatal)
        found += [FailedTest(test, error)] if error else []
    return found


def holders(test: str) -> list[str]:
    """Return a test's name, and those of the classes, the file and the folders that hold it."""
    own = test.partition("[")[0]
    return [test, *(own[:at] for at in range(len(own) - 1, 0, -1) if own[at] in ":./"), ""]


def unsteady_tests(measurements: Iterable[Measurement]) -> set[str]:
    """Return the tests that both pass and fail in the runs of one cell."""
    found: set[str] = set()
    for each in measurements:
        passing = {test for outcome in each.outcomes for test in passed_tests(outcome)}
        found |= {t.id for outcome in each.outcomes for t in outcome.failed_tests} & passing
    return found


def hindered_tests(measurements: Iterable[Measurement]) -> dict[str, str]:
    """Return the tests that lacked data or the network somewhere, each with what it lacked."""
    outcomes = (outcome for each in measurements for outcome in each.outcomes)
    return {t.id: t.needs for outcome in outcomes for t in outcome.failed_tests if t.needs}


def moved_tests(
    old: Outcome, new: Outcome, ignored: Collection[str]
) -> tuple[list[FailedTest], list[FailedTest]]:
    """Return the tests that break from one run to another, and those that are mended."""

    def judged(outcome: Outcome) -> Sequence[str]:
        return [test for test in passed_tests(outcome) if test not in ignored]

    return broken_in(new, judged(old)), broken_in(old, judged(new))
