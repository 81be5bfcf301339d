"""A case, once it has been read and found valid."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

SymptomKind = Literal["raises", "wrong_value", "warns", "crashes", "hangs"]
Entry = Literal["reproduce", "computation", "script"]
Pins = dict[str, str]

BACKENDS = ("cpu", "gpu", "tpu", "tpu-compile", "gpu-lower")
COMPILE_ONLY = ("tpu-compile", "gpu-lower")
DEFAULT_TIMEOUT = 120.0


class Symptom(Struct, frozen=True):
    kind: SymptomKind
    names: tuple[str, ...] = ()  # exception types, warning types or signals
    message: str | None = None
    seconds: float | None = None

    def __str__(self) -> str:
        name = {
            "raises": " or ".join(self.names),
            "warns": " or ".join(self.names),
            "wrong_value": "a wrong value",
            "crashes": " or ".join(self.names) or "a crash",
            "hangs": f"no end within {self.seconds or 0:g} s",
        }[self.kind]
        return f"{name}: {self.message}" if self.message else name


class Case(Struct, frozen=True, kw_only=True):
    file: str
    source: bytes
    has_header: bool
    hash: str
    docstring: str
    entry: Entry
    has_workaround: bool
    preloads: tuple[str, ...]
    dependencies: tuple[str, ...]
    symptom: Symptom | None
    matrix: tuple[dict[str, tuple[str, ...]], ...]
    pin_lines: dict[str, int]  # "jax==0.4.30" to its line, for errors that need the index
    is_grid: bool  # It shows which versions work together, and no one bug.
    telltales: tuple[str, ...]
    report: str | None
    reported: Pins
    reported_date: str | None
    backends: tuple[str, ...]
    devices: int
    topology: str | None
    env: dict[str, str]
    timeout: float

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def slug(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        return self.docstring.partition("\n")[0]

    def unfit_for(self, backend: str) -> str | None:
        if backend in COMPILE_ONLY and self.entry != "computation":
            return f"{backend} compiles what computation() returns, and it defines none"
        return None if backend in self.backends else f"it runs only on {' or '.join(self.backends)}"

    @property
    def warning_variables(self) -> dict[str, str]:
        """Python hides some kinds of warning by default. A case about one is shown them all."""
        if not self.symptom or self.symptom.kind != "warns":
            return {}
        return {"PYTHONWARNINGS": f"default,{self.env.get('PYTHONWARNINGS', '')}".rstrip(",")}

    @property
    def time_limit(self) -> float:
        return (self.symptom and self.symptom.seconds) or self.timeout
