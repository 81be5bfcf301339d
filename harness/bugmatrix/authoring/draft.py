"""Draft the file of a new case, and list what its report doesn't say."""

import datetime
import re
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.version import Version

from bugmatrix import libraries
from bugmatrix.authoring.program import Program, program_for
from bugmatrix.authoring.reported_errors import ReportedError, symptom_keys
from bugmatrix.case.edit import toml
from bugmatrix.case.imports import imported_packages
from bugmatrix.case.model import Pins
from bugmatrix.environment.releases import newest_release, releases
from bugmatrix.environment.resolution.resolve import why_uninstallable
from bugmatrix.environment.spec import Spec, midnight
from bugmatrix.errors import Unavailable
from bugmatrix.paste import snippets
from bugmatrix.paste.bug_report import BugReport
from bugmatrix.paste.privacy import anonymous, user_names
from bugmatrix.paste.versions import versions_in

_FILLER = re.compile("a|an|the|of|in|on|with|when|is|to|for|and|bug|error")
_NO_CODE = 'def reproduce():\n    """The report has no code. Put the few lines that fail here."""\n'


@dataclass(frozen=True)
class CaseDraft:
    title: str
    program: Program
    package: str | None  # whose bug it is likeliest to be
    dependencies: list[str]
    symptom: dict[str, Any]
    report: str | None
    date: datetime.date | None
    reported: Pins
    matrix: list[dict[str, list[str]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how the matrix was chosen

    @property
    def slug(self) -> str:
        words = re.findall(r"[a-z0-9]+", self.title.lower())
        words = [word for word in words if not _FILLER.fullmatch(word)]
        return "_".join(words[:6])[:60] or "new_case"

    @property
    def gaps(self) -> list[str]:
        """What the report leaves out, each with what to do about it."""
        missing = ", ".join(self.program.missing)
        found = {
            "code. Write reproduce()": self.program.text,
            f"definition of {missing}. Add what the code needs": not missing,
            "error. Declare the symptom: docs/cases.md lists the kinds": self.symptom,
            f"version of {self.package or 'any package'}": self.package in self.reported,
            "date": self.date,
            "address. Give it with --report, or set `report`": self.report,
        }
        return [what for what, is_there in found.items() if not is_there]

    @property
    def source(self) -> str:
        header = "".join(f"# {line}".rstrip() + "\n" for line in self._header())
        title = textwrap.shorten(self.title, 93, placeholder=" ...")
        docstring = title.replace("\\", "\\\\").replace('"', "'")
        program = self.program.text or _NO_CODE
        gap = "\n" if program.startswith(("def ", "class ", "@")) else ""
        return f'{header}"""{docstring}"""\n\n{gap}{program}'

    def _header(self) -> list[str]:
        reported: dict[str, Any] = {"date": self.date} if self.date else {}
        own = {"report": self.report, "reported": reported | self.reported, **self.symptom}
        tables = [("[tool.bugmatrix]", own)]
        if len(f"# reported = {toml(own['reported'])}") > 100:
            tables.append(("[tool.bugmatrix.reported]", own.pop("reported")))
        heading = "[[tool.bugmatrix.matrix]]" if self.matrix[1:] else "[tool.bugmatrix.matrix]"
        tables += [(heading, axes) for axes in self.matrix]
        lines = ["/// script", f"dependencies = {toml(self.dependencies)}"]
        for heading, keys in tables:
            lines += ["", heading, *(f"{key} = {toml(keys[key])}" for key in keys if keys[key])]
        return [*lines, "///"]


def draft_of(
    report: BugReport, error: ReportedError | None, url: str | None, package: str | None
) -> CaseDraft:
    """Return a draft with no matrix, made from the report alone: no index is asked."""
    text, url = f"{report.text}\n{report.script or ''}", url or report.url
    names, versions = user_names(text, report.authors), versions_in(text)
    program, subjects = program_for(report, error, names), libraries.subjects()
    tree = snippets.parse(program.text)
    # No file lies beside this path, so no import is taken for one of the script's neighbours.
    found = set(imported_packages(Path("/-/-.py"), tree, [package or ""])) if tree else set()
    if package or found.isdisjoint(subjects):
        found |= set(filter(None, [package or _subject_of(error, text)]))
    repository = re.findall(r"/([\w-]+)/(?:issues|pull|discussions)/\d", url or "")
    likely = [name for name in [*repository, *subjects] if name in found and name in subjects]
    known = [name for name in likely if name in versions or name in repository]
    main = libraries.main_package(found)
    package = package or next(iter(known + likely), main)
    notable = ["python", *sorted(found), *libraries.beneath(main or "")]
    if not found.isdisjoint(subjects):
        # To name one of these would give the case a lock of its own for the same environment.
        found -= {name for name in found - {package} if libraries.get(name).comes_with_subjects}
    title = report.title or str(error or "A new case")
    return CaseDraft(
        title=" ".join(anonymous(re.sub(r"^(\[[^\]]*\] *)+(?=.)", "", title[:300]), names).split()),
        program=program,
        package=package,
        dependencies=sorted(found),
        symptom=symptom_keys(error.outcome, names) if error else {},
        report=url,
        date=report.date,
        reported={name: versions[name] for name in notable if name in versions},
    )


def _subject_of(error: ReportedError | None, text: str) -> str | None:
    """Return the library that a report is about, judging by its frames or else by its text."""
    packages = [frame.package for frame in error.parsed.frames] if error else []
    named = [name for name in libraries.subjects() if name in packages]
    named += [name for name in libraries.subjects() if name in text.lower()]
    return next(iter(named), None)


def with_matrix(draft: CaseDraft) -> CaseDraft:
    """Add a matrix: the reported versions or the nearest that install, and the newest release."""
    if (package := draft.package) is None:
        return draft
    pins = {n: draft.reported[n] for n in (package, *libraries.subjects()) if n in draft.reported}
    try:
        newest = newest_release(releases(package).values(), None)
        if package not in pins and draft.date:
            then = newest_release(releases(package).values(), midnight(draft.date))
            pins = ({package: str(then.version)} if then else {}) | pins
        usable: Pins = {}
        for name, version in pins.items():
            if nearest := _nearest(name, version, usable):
                usable[name] = nearest
    except Unavailable as error:
        matrix = [{name: [version] for name, version in pins.items()}] if pins else []
        return replace(draft, matrix=matrix, notes=[f"The matrix is unchecked, since {error}."])
    notes = [
        f"{name} {version} can't be had here, so {usable.get(name, 'nothing')} stands in for it."
        for name, version in pins.items()
        if usable.get(name) != version
    ]
    last = [str(newest.version)] if newest else []
    if usable.keys() <= {package}:
        tables = [{package: list(dict.fromkeys([*usable.values(), *last]))}]
    else:
        tables = [{name: [version] for name, version in usable.items()}, {package: last}]
    return replace(draft, matrix=[table for table in tables if all(table.values())], notes=notes)


def _nearest(package: str, version: str, beside: Pins) -> str | None:
    """Return the nearest release that installs, trying newer ones first. 1.14 means any 1.14.x."""
    wanted = Version(version)
    offered = [r.version for r in releases(package).values() if not r.yanked or r.version == wanted]
    finals = [each for each in offered if not each.is_prerelease or each == wanted]
    meant = [each for each in finals if each.release[: len(wanted.release)] == wanted.release]
    order = [v for v in finals if v == wanted and len(wanted.release) > 2] + meant[::-1]
    order += [v for v in finals if v > wanted] + [v for v in reversed(finals) if v < wanted]
    usable = (str(v) for v in order if not why_uninstallable(Spec(beside | {package: str(v)})))
    return next(usable, None)
