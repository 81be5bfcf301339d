"""The plan of `run --every-release`."""

import dataclasses

from msgspec.structs import replace

from bugmatrix.case.model import Case
from bugmatrix.cells import Overrides, package_of
from bugmatrix.environment.resolution.resolve import why_uninstallable
from bugmatrix.errors import BadInput
from bugmatrix.execution.choices import admitted, published
from bugmatrix.execution.plan import Plan, Records, Selection, make_plan


def plan_every_release(records: Records, selection: Selection) -> Plan:
    """Return a plan with each case on every release of its package that can be installed.

    What --with doesn't hold follows each release's era, so that the cases share environments.
    """
    swept = [(_on_every_release(case, selection.overrides), record) for case, record in records]
    plan = make_plan(swept, dataclasses.replace(selection, everything=True))
    specs = {cell.spec.name: cell.spec for cell in plan.cells}
    impossible = {name for name, spec in specs.items() if why_uninstallable(spec)}
    cases = {case.file: case for case, _ in records}
    plan.cases = [cases[case.file] for case in plan.cases]
    plan.cells = [
        replace(cell, case=cases[cell.case.file])
        for cell in plan.cells
        if cell.spec.name not in impossible
    ]
    # That a release can't be installed may show only on trying.
    plan.optional = {cell.id for cell in plan.cells if cell.backend not in selection.absent}
    return plan


def _on_every_release(case: Case, overrides: Overrides) -> Case:
    package = package_of(case)
    if package is None or package in overrides.pins:
        hint = "Make the package the first axis of its matrix, and leave it out of --with."
        raise BadInput("--every-release has no package to go along", hint, case.path)
    versions = admitted(case, package, published(package))
    return replace(case, matrix=({package: tuple(map(str, versions))},))
