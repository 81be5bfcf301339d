"""`bugmatrix.bisect`: check what was asked, search, and record."""

import contextlib
import datetime
import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from bugmatrix import backends
from bugmatrix.bisection.axes import BisectRange
from bugmatrix.bisection.findings import Bisection, Findings
from bugmatrix.bisection.recording import record_sides
from bugmatrix.bisection.search import Search
from bugmatrix.cells import Cell, Overrides, cells_of
from bugmatrix.errors import BadInput, Exit, Interrupted, NotRecorded, command_line, shell_words
from bugmatrix.execution.choices import choose_backend, named_package
from bugmatrix.execution.plan import check_releases
from bugmatrix.execution.repeats import BisectRepeats
from bugmatrix.execution.results import CellResult
from bugmatrix.execution.saving import Saved, check_writable
from bugmatrix.execution.session import DEFAULT_WAIT, open_session
from bugmatrix.history.reruns import with_flags
from bugmatrix.progress import Event, Listener, emit
from bugmatrix.python_api import arguments, header_keys, project_keys
from bugmatrix.python_api.base import Cases, Result, StrPath, Table, call, names_of
from bugmatrix.record.store import read_record
from bugmatrix.render.json.bisection import BisectBorder, BisectStep, BisectTransition, of_findings
from bugmatrix.render.markdown.bisection import summary
from bugmatrix.verdict.outcome import PASSING

MOST_WORKERS = 4  # by default, since each holds an environment that no budget can evict


@dataclass(repr=False)
class BisectResult(Result):
    """What a bisection found. `markdown` to `saved` are not in the JSON document."""

    case: str
    package: str | None
    answer: str
    transitions: list[BisectTransition]
    borders: list[BisectBorder]
    history: list[BisectStep]
    probes: int
    complete: bool
    markdown: str  # the summary, to paste into a bug report
    status: Exit = Exit.OK
    differences: list[CellResult] = field(default_factory=list)  # from the case's record
    saved: Saved | None = None  # what `record` wrote
    left_out_tests: dict[str, Any] = field(default_factory=dict)

    def _document(self) -> dict[str, Any]:
        extras = {"markdown", "status", "differences", "saved"}
        return {key: value for key, value in vars(self).items() if key not in extras}

    def _table(self) -> Table:
        rows = [
            (each.from_, each.to, each.change, ", ".join(each.blame), (each.commit or "")[:12])
            for each in self.transitions
        ]
        return self.answer, ("from", "to", "change", "blame", "commit"), rows


@dataclass(frozen=True)
class BisectionEnded(Event):
    """The search is over, and nothing is recorded yet."""

    result: BisectResult

    def __str__(self) -> str:
        return self.result.answer


def bisect(
    script: Cases = (),
    *,
    package: str | None = None,
    start: str | None = None,
    end: str | None = None,
    pre: bool = False,
    yanked: bool = False,
    since: datetime.date | str | None = None,
    until: datetime.date | str | None = None,
    repo: StrPath | None = None,
    pins: arguments.PinsArgument | None = None,
    every: bool = False,
    coarse: bool = False,
    repeat: int | None = None,
    record: bool = False,
    fresh: bool = False,
    backend: str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    wait: float = DEFAULT_WAIT,
    as_of: datetime.date | str | None = None,
    must_pass: bool = False,
    listener: Listener | None = None,
    **keys: Unpack[project_keys.Keys],
) -> BisectResult:
    """Find every release at which the outcome of a script changes, and the package to blame.

    `script` is a case, a script, a notebook or some tests. `start`, `end` and `pins` are the
    command's `--from`, `--to` and `--with`. After Ctrl-C or a failure to record, the exception has
    a `result`.
    """
    with call(listener, logged=True):
        names, (request, given) = names_of(script), project_keys.split(keys)
        if repeat is not None and repeat < 1:
            raise BadInput(f"--repeat {repeat} is not a number of runs", "Give 1 or more.")
        if until and not since:
            raise BadInput("--until ends a range of days", "Give its first with --since.")
        if as_of and since:
            raise BadInput("--since moves the day that --as-of holds still", "Give one of them.")
        day = arguments.day("--as-of", as_of) if as_of else None
        first_day = arguments.day("--since", since) if since else None
        last_day = arguments.day("--until", until) if until else arguments.today()
        workers = arguments.workers(workers, most=MOST_WORKERS)
        package = named_package(package)
        named = [*arguments.packages_of(pins), *([package] if package and not since else [])]
        with (
            project_keys.one_case(names, request, given, named, record=record) as case,
            arguments.read_overrides(pins, None, pre) as held,
            open_session(workers=workers, cluster=cluster, wait=wait, fresh=fresh) as session,
        ):
            project_keys.check_local(case, record=record, elsewhere=cluster)
            held = arguments.with_ends(case, replace(held, as_of=day))
            recorded = read_record(case)
            backend = choose_backend(case, backend, recorded, session.absent())
            repo = None if repo is None else Path(repo).expanduser()
            wanted = BisectRange(
                case, backend, held, package, start, end, pre, yanked, first_day, last_day, repo
            )
            clone = wanted.clone()
            if record:
                _check_recordable(wanted, given)
            check_releases(cells_of(case, backend, replace(held, no_matrix=True)), held)
            search = Search(wanted.axis(clone, recorded), session, BisectRepeats(repeat), coarse)
            bisection = Bisection(search, clone)
            with contextlib.suppress(KeyboardInterrupt):
                bisection.run(every)

        findings = Findings(bisection, recorded)
        command = functools.partial(cell_command, names, wanted, pins or {}, given)
        result = BisectResult(**of_findings(findings, command), markdown=summary(findings, command))
        if not findings.complete:
            result.status = Exit.INTERRUPTED
            raise Interrupted(result)
        if not (record or given) and findings.differences:
            result.status, result.differences = Exit.DIFFERS, findings.differences
        elif must_pass and any(step.verdict not in PASSING for step in findings.measured):
            result.status = Exit.DIFFERS
        elif findings.was_hindered:
            result.status = Exit.UNTRIED
        emit(BisectionEnded(result))
        if record and findings.transitions:
            try:
                result.saved = record_sides(findings, recorded)
            except BadInput as error:
                raise NotRecorded(error, result) from None
        return result


def _check_recordable(wanted: BisectRange, keys: dict[str, Any]) -> None:
    check_writable(wanted.case)
    arguments.check_recordable(wanted.held, record=True)
    if wanted.held.wheels or wanted.held.as_of or not wanted.is_releases:
        cause = "a matrix holds releases, so --record can't save days, commits or paths"
        raise BadInput(cause, "Leave it out, or bisect the releases of the package to blame.")
    if wanted.case.has_header:
        header_keys.refuse_record(keys)


def cell_command(
    names: list[str],
    wanted: BisectRange,
    pins: arguments.PinsArgument,
    keys: dict[str, Any],
    cell: Cell,
) -> str:
    """Return the command that runs just this cell."""
    spec, verb = cell.spec, "bisect" if cell.snapshot else "run"
    paths = [f"{n}={pins[n]}" for n in pins if canonicalize_name(n.strip()) in spec.wheels]
    words = with_flags({name: pin for name, pin in spec.pins.items() if name not in spec.wheels})
    words += [word for text in [*paths, *spec.limits] for word in ("--with", text)]
    limits = {name: limit for name, limit in wanted.held.limits.items() if name not in spec.pins}
    overrides = Overrides(spec.pins, spec.wheels, as_of=spec.as_of, limits=limits)
    if cell.snapshot:
        commit = cell.snapshot.commit[:10]
        words += ["--package", wanted.main_package(), f"--repo={wanted.repo}"]
        words += ["--from", commit, "--to", commit]
    elif cells_of(cell.case, cell.backend, overrides) != [cell]:
        words.append("--no-matrix")
    words += ["--as-of", str(spec.as_of)] if spec.as_of else []
    has_others = not cell.case.tree and len(set(cell.case.backends) - backends.absent().keys()) > 1
    words += ["--backend", cell.backend] if cell.backend != backends.DEFAULT or has_others else []
    own = cell.case.command
    line = command_line(
        verb, names, *(own.flags if own else ()), *words, *header_keys.as_flags(keys)
    )
    return f"{line} -- {shell_words(own.args)}" if own and own.args else line
