"""The file of a new case, and the list of what its report doesn't say."""

import datetime
import re
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.version import Version

from bugmatrix.authoring.program import Program, program_for
from bugmatrix.authoring.reported_errors import ReportedError
from bugmatrix.case.edit import toml
from bugmatrix.case.imports import imported_packages, main_package, subjects
from bugmatrix.case.model import Pins
from bugmatrix.environment.releases import releases
from bugmatrix.environment.resolution import era
from bugmatrix.environment.resolution.resolve import why_uninstallable
from bugmatrix.environment.rules import rules
from bugmatrix.environment.spec import Spec
from bugmatrix.errors import Unavailable
from bugmatrix.paste import snippets
from bugmatrix.paste.bug_report import BugReport
from bugmatrix.paste.privacy import anonymous, user_names
from bugmatrix.paste.versions import versions_in

_FILLER = {
    "a",
    "an",
    "the",
    "of",
    "in",
    "on",
    "with",
    "when",
    "is",
    "to",
    "for",
    "and",
    "bug",
    "error",
}
_NO_CODE = 'def reproduce():\n    """The report has no code. Put the few lines that fail here."""\n'


@dataclass(frozen=True)
class Draft:
    title: str
    program: Program
    package: str | None  # whose bug it is likeliest to be
    dependencies: list[str]
    symptom: dict[str, Any]
    report: str | None
    date: datetime.date | None
    reported: Pins
    matrix: list[dict[str, list[str]]] = field(default_factory=list)

    @property
    def slug(self) -> str:
        words = [
            word for word in re.findall(r"[a-z0-9]+", self.title.lower()) if word not in _FILLER
        ]
        return "_".join(words[:6])[:60] or "new_case"

    @property
    def gaps(self) -> list[str]:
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
        versions = [f"{name} = {toml(version)}" for name, version in self.reported.items()]
        reported = [f"date = {self.date}"] * bool(self.date) + versions
        lines = ["/// script", f"dependencies = {toml(self.dependencies)}", "", "[tool.bugmatrix]"]
        lines += [f"report = {toml(self.report)}"] if self.report else []
        inline = f"reported = {{ {', '.join(reported)} }}"
        lines += [inline] if reported and len(inline) <= 98 else []
        lines += [f"{key} = {toml(value)}" for key, value in self.symptom.items() if value]
        lines += ["", "[tool.bugmatrix.reported]", *reported] if len(inline) > 98 else []
        for table in self.matrix:
            lines += [
                "",
                "[[tool.bugmatrix.matrix]]" if self.matrix[1:] else "[tool.bugmatrix.matrix]",
            ]
            lines += [f"{name} = {toml(versions)}" for name, versions in table.items()]
        header = "".join(f"# {line}".rstrip() + "\n" for line in [*lines, "///"])
        title = textwrap.shorten(self.title, 93, placeholder=" ...")
        docstring = title.replace("\\", "\\\\").replace('"', "'")
        program = self.program.text or _NO_CODE
        gap = "\n" if program.startswith(("def ", "class ", "@")) else ""
        return f'{header}"""{docstring}"""\n\n{gap}{program}'


def draft_of(
    thread: BugReport, complaint: ReportedError | None, report: str | None, package: str | None
) -> Draft:
    """From the thread alone: nothing is run, and no index is asked."""
    text = f"{thread.text}\n{thread.script or ''}"
    names = user_names(text, thread.authors)
    program = program_for(thread, complaint, names)
    tree = snippets.parse(program.text)
    # No file lies beside this path, so no import is taken for one of the script's neighbours.
    found = set(imported_packages(Path("/-/-.py"), tree, [package or ""])) if tree else set()
    if package or found.isdisjoint(subjects()):
        found |= set(filter(None, [package or _named(complaint, text)]))
    report, versions = report or thread.url, versions_in(text)
    home = re.findall(r"/([\w-]+)/(?:issues|pull|discussions)/\d", report or "")
    likely = [name for name in [*home, *subjects()] if name in found and name in subjects()]
    known = [name for name in likely if name in versions or name in home]
    package = package or next(iter(known + likely), None) or main_package(found)
    beneath = {"trax": ["jax", "tensorflow"], "flax": ["jax"]}.get(main_package(found) or "", [])
    notable = ["python", *sorted(found), *beneath]
    notable += [rules().pair.companion] if rules().pair.leader in notable else []
    # Named, it would give the case a lock of its own for the same environment.
    brought = set() if found.isdisjoint(subjects()) else {"numpy"} - {package}
    title = thread.title or (str(complaint) if complaint else "") or "A new case"
    return Draft(
        title=" ".join(anonymous(re.sub(r"^(\[[^\]]*\] *)+(?=.)", "", title[:300]), names).split()),
        program=program,
        package=package,
        dependencies=sorted(found - brought),
        symptom=_anonymous_keys(complaint, names) if complaint else {},
        report=report,
        date=thread.date,
        reported={name: versions[name] for name in notable if name in versions},
    )


def _named(complaint: ReportedError | None, text: str) -> str | None:
    """For code that imports none of the libraries: the one that the report is about."""
    frames = complaint.error.frames if complaint and complaint.error else []
    in_frames = [frame.package for frame in frames]
    mentioned = [name for name in subjects() if re.search(name, text, re.IGNORECASE)]
    return next((name for name in subjects() if name in in_frames), None) or next(
        iter(mentioned), None
    )


def _anonymous_keys(complaint: ReportedError, names: set[str]) -> dict[str, Any]:
    keys = complaint.keys
    if message := keys.get("message"):
        keys["message"] = anonymous(message, names).replace("someone", "...").strip(". ")
    if keys.get("raises") in ("ImportError", "ModuleNotFoundError") and not keys["message"]:
        return {}
    return keys


def with_matrix(draft: Draft) -> tuple[Draft, list[str]]:
    """The reported versions, or the nearest that can be had, and the newest. And what to say."""
    if (package := draft.package) is None:
        return draft, []
    pins = {n: draft.reported[n] for n in (package, *subjects()) if n in draft.reported}
    try:
        newest = era.newest(releases(package).values(), None)
        if package not in pins and draft.date:
            then = era.newest(releases(package).values(), era.midnight(draft.date))
            pins = ({package: str(then.version)} if then else {}) | pins
        usable: Pins = {}
        for name, version in pins.items():
            if nearest := _nearest(name, version, usable):
                usable[name] = nearest
    except Unavailable as error:
        matrix = [{name: [version] for name, version in pins.items()}] if pins else []
        return replace(draft, matrix=matrix), [f"The matrix is unchecked, since {error}."]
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
    return replace(draft, matrix=[table for table in tables if all(table.values())]), notes


def _nearest(package: str, version: str, beside: Pins) -> str | None:
    """A report of 1.14 means the last 1.14.x. Failing that, newer releases go before older."""
    wanted = Version(version)
    offered = [r.version for r in releases(package).values() if not r.yanked or r.version == wanted]
    finals = [each for each in offered if not each.is_prerelease or each == wanted]
    meant = [each for each in finals if each.release[: len(wanted.release)] == wanted.release]
    order = [v for v in finals if v == wanted and len(wanted.release) > 2] + meant[::-1]
    order += [v for v in finals if v > wanted] + [v for v in reversed(finals) if v < wanted]
    return next(
        (str(v) for v in order if not why_uninstallable(Spec(beside | {package: str(v)}))), None
    )
