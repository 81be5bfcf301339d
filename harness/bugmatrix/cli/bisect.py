"""`bugmatrix bisect`: check what was asked, search, report, record."""

import contextlib
import functools
import sys
from collections.abc import Sequence

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from bugmatrix import backends
from bugmatrix.bisection import recording
from bugmatrix.bisection.findings import Bisection, Findings
from bugmatrix.bisection.search import Repeats, Search
from bugmatrix.case.find import find_case
from bugmatrix.case.model import Case
from bugmatrix.cells import Cell, Overrides, cells_of
from bugmatrix.cli.flags import NO_HEADER_FLAGS, HeaderFlags, Json, With, Workers, pins_of
from bugmatrix.cli.ranges import BisectRange
from bugmatrix.errors import BadInput, Exit, command_line, shown
from bugmatrix.execution.executors.local import LocalExecutor
from bugmatrix.execution.plan import check_releases
from bugmatrix.execution.saving import check_writable
from bugmatrix.progress import listening
from bugmatrix.python_api import arguments
from bugmatrix.python_api.arguments import read_overrides
from bugmatrix.python_api.header_keys import amend, as_flags, refuse_record
from bugmatrix.record.model import Record
from bugmatrix.record.store import read_record, record_path
from bugmatrix.render.json.bisection import of_findings
from bugmatrix.render.markdown.bisection import summary
from bugmatrix.render.terminal.bisect_progress import Timeline
from bugmatrix.render.terminal.results import difference
from bugmatrix.render.terminal.saving import stale_advice
from bugmatrix.render.terminal.screen import Screen, print_document
from bugmatrix.verdict.outcome import Untried, Verdict

# A bisection may meet a hang dozens of times, and a script from a report takes seconds.
SCRIPT_TIMEOUT = 30.0
_MOST_WORKERS = 4  # by default, since each holds an environment that no budget can evict
_RELEASES = BisectRange()


def bisect(
    script: str,
    /,
    *,
    along: BisectRange = _RELEASES,
    pins: With = None,
    every: bool = False,
    coarse: bool = False,
    repeat: int | None = None,
    record: bool = False,
    fresh: bool = False,
    backend: str | None = None,
    workers: Workers = None,
    json: Json = False,
    keys: HeaderFlags = NO_HEADER_FLAGS,
) -> int:
    """Find every release at which the outcome of a script changes, and the package to blame.

    Parameters
    ----------
    script
        A case, by its path or slug, or a plain script.
    every
        Run every release, and infer none.
    coarse
        Take all wordings of the symptom for one outcome, and all other failures for another.
    repeat
        Run each release this many times.
    record
        Add both sides of each transition to the matrix of the case, and to its record.
    fresh
        Ignore cached outcomes.
    backend
        By default one of this machine's, on which the record reproduces if it can.
    """
    if repeat is not None and repeat < 1:
        raise BadInput(f"--repeat {repeat} is not a number of runs", "Give 1 or more.")
    workers = arguments.workers(workers, most=_MOST_WORKERS)
    case = find_case(script, headerless=True)
    timeline = Timeline(screen := Screen(sys.stderr))
    with contextlib.ExitStack() as stack:
        held = stack.enter_context(read_overrides(pins_of(pins), None, along.pre))
        named = [*held.pins, *filter(None, [None if along.since else along.named_package()])]
        case = amend(
            case if case.has_header else replace(case, timeout=SCRIPT_TIMEOUT), keys.given(), named
        )
        recorded, source = read_record(case), along.source(case)
        backend = _backend(case, backend, recorded)
        if record:
            _check_recordable(case, keys, along, held)
        check_releases(cells_of(case, backend, replace(held, no_matrix=True)), held)
        axis = along.axis(case, backend, held, recorded)
        stack.enter_context(listening(lambda event: timeline.news(str(event))))
        stack.enter_context(timeline.showing(axis))
        pool = stack.enter_context(contextlib.closing(LocalExecutor(workers, fresh)))
        search = Search(axis, pool, Repeats(repeat), timeline.step, coarse)
        bisection = Bisection(search, source, timeline.announce, timeline.swap)
        with contextlib.suppress(KeyboardInterrupt):
            bisection.run(every)

    findings = bisection.findings()
    rebuild = functools.partial(_rebuild, script, along, pins or (), keys)
    if json:
        print_document(of_findings(findings, rebuild))
    else:
        screen.line()
        Screen(sys.stdout).line(summary(findings, rebuild))
    if not findings.complete:
        screen.paragraph("Interrupted. The same command goes on from here.")
        return Exit.INTERRUPTED
    if record:
        _record(screen, findings, recorded)
    elif not keys.given() and _report_differences(screen, findings, recorded):
        return Exit.DIFFERS
    return Exit.UNTRIED if _was_hindered(findings) else Exit.OK


def _backend(case: Case, asked: str | None, recorded: Record) -> str:
    absent = backends.absent()
    usable = [name for name in backends.ALL if name in case.backends and name not in absent]
    failing = {entry.backend for entry in recorded.cells if entry.verdict is Verdict.REPRODUCES}
    usable.sort(key=lambda name: name not in failing)
    name = backends.check_name(asked or [*usable, *case.backends][0])
    if reason := case.unfit_for(name):
        raise BadInput(reason, "Give another --backend, or change the case.", case.path)
    backends.here(name)
    return name


def _check_recordable(case: Case, keys: HeaderFlags, along: BisectRange, held: Overrides) -> None:
    check_writable(case)
    if held.wheels or not along.is_releases:
        cause = "a matrix holds releases, so --record can't save days, commits or paths"
        raise BadInput(cause, "Leave it out, or bisect the releases of the package to blame.")
    if case.has_header:
        refuse_record(keys.given())


def _rebuild(
    script: str, along: BisectRange, typed: Sequence[str], keys: HeaderFlags, cell: Cell
) -> str:
    """The command that runs just this cell."""
    spec, verb = cell.spec, "bisect" if cell.snapshot else "run"
    words: list[str] = []
    paths: dict[str, str] = {
        canonicalize_name(text.partition("=")[0].strip()): text for text in typed
    }
    for name, version in spec.pins.items():
        words += ["--with", paths[name] if name in spec.wheels else f"{name}=={version}"]
    overrides = Overrides(spec.pins, spec.wheels, as_of=spec.as_of)
    if cell.snapshot:
        commit = cell.snapshot.commit[:10]
        words += ["--package", along.main_package(cell.case), f"--repo={along.repo}"]
        words += ["--from", commit, "--to", commit]
    elif cells_of(cell.case, cell.backend, overrides) != [cell]:
        words.append("--no-matrix")
    words += ["--as-of", str(spec.as_of)] if spec.as_of else []
    has_others = len(set(cell.case.backends) - backends.absent().keys()) > 1
    words += ["--backend", cell.backend] if cell.backend != "cpu" or has_others else []
    return command_line(verb, [script], *words, *as_flags(keys.given()))


def _record(screen: Screen, findings: Findings, recorded: Record) -> None:
    case = findings.case
    if findings.transitions:
        saved = recording.record_sides(findings, recorded)
        screen.line(f"Recorded {shown(record_path(case))}, and the matrix of {shown(case.path)}")
        for line in stale_advice([(saved.case, saved.stale)]):
            screen.line(line)
    else:
        screen.paragraph("With no transition, there is nothing to record.")


def _report_differences(screen: Screen, findings: Findings, recorded: Record) -> bool:
    results = recording.results(findings.case, findings.steps, recorded)
    differing = [result for result in results if result.differs]
    for result in differing:
        heading, *lines = difference(result)
        screen.paragraph(f"{result.cell.spec} {heading}")
        for line in lines:
            screen.paragraph(line, 2, most=3)
    return bool(differing)


def _was_hindered(findings: Findings) -> bool:
    """Return whether nothing could run the script, or a mishap kept something from being tried."""
    tried = [step.seen for step in findings.steps]
    blames = [each.blame for each in findings.transitions] + [b.blame for b in findings.borders]
    tried += [swap.seen for blame in blames if blame for swap in blame.unresolved]
    had_mishap = any(isinstance(seen, Untried) and not seen.impossible for seen in tried)
    return had_mishap or not findings.could_run
