"""A cell: one case, one combination of pins, one backend."""

import itertools
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.requirements import Requirement

from bugmatrix import backends, project
from bugmatrix.case.model import Case, Pins
from bugmatrix.environment.spec import Spec


class Cell(Struct, frozen=True):
    case: Case
    spec: Spec
    backend: str

    @property
    def name(self) -> str:
        return f"{self.backend}[{self.spec.name}]"

    @property
    def id(self) -> str:
        return f"{self.case.file}::{self.name}"

    @property
    def root(self) -> Path:
        return project.owning(self.case.path)

    @property
    def variables(self) -> dict[str, str]:
        return self.case.env | backends.get(self.backend).variables(self.case)

    def __str__(self) -> str:
        return f"{self.case.slug} on {self.spec}"


class Overrides(Struct, frozen=True):
    """What the command line puts in place of a header's pins."""

    pins: Pins = {}
    wheels: dict[str, str] = {}
    interpreter: str | None = None
    installed: Pins = {}  # in that interpreter


def named_packages(case: Case) -> list[str]:
    axes = [name for table in case.matrix for name in table]
    return list(dict.fromkeys(axes + [Requirement(text).name for text in case.dependencies]))


def combinations(case: Case) -> list[Pins]:
    """The pins of each cell. With no matrix they are the reported ones, or none: the newest."""
    if not case.matrix:
        return [case.reported]
    return [
        dict(zip(table, versions, strict=True))
        for table in case.matrix
        for versions in itertools.product(*table.values())
    ]


def cells_of(case: Case, backend: str, overrides: Overrides | None = None) -> list[Cell]:
    overrides = overrides or Overrides()
    if overrides.interpreter:
        return [Cell(case, _as_installed(case, overrides), backend)]
    specs = [
        msgspec.structs.replace(
            Spec.of(case.dependencies, pins | overrides.pins), wheels=overrides.wheels
        )
        for pins in combinations(case)
    ]
    return [Cell(case, spec, backend) for spec in {spec.name: spec for spec in specs}.values()]


def _as_installed(case: Case, overrides: Overrides) -> Spec:
    installed = overrides.installed
    pins = {
        name: installed[name] for name in [*named_packages(case), "python"] if name in installed
    }
    always = [name for name in named_packages(case) if all(name in p for p in combinations(case))]
    wanted = [r.name for r in map(Requirement, case.dependencies) if not r.marker]
    missing = sorted({*always, *wanted} - pins.keys())
    return Spec(pins, tuple(missing), interpreter=overrides.interpreter)
