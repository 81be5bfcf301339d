"""The flags that several commands share. This module imports nothing that takes time."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from bugmatrix.errors import BadInput

Cases = Annotated[str, Parameter(name="CASE", help="A path, a folder or a slug.")]
With = Annotated[
    list[str] | None,
    Parameter(name="--with", help="A pin: PKG==VERSION, PKG==latest or PKG=PATH."),
]
Workers = Annotated[
    int | None,
    Parameter(name=["--workers", "-n"], help="How many cells run at once."),
]
Json = Annotated[bool, Parameter(help="Print one JSON document, and nothing else.")]


def pins_of(texts: Sequence[str] | None) -> dict[str, str | Path]:
    """Read the values of `--with` as the `pins` of the Python API."""
    pins: dict[str, str | Path] = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        if not value:
            hint = "Write --with PKG==VERSION, or --with PKG=PATH."
            raise BadInput(f"--with {text} names no release and no path", hint)
        if name in pins:
            raise BadInput(f"--with names {name} twice", "For several, use the case's matrix.")
        pins[name] = value[1:] if value.startswith("=") else Path(value)
    return pins


@Parameter(name="*", group="In place of the header's keys")
@dataclasses.dataclass(frozen=True, kw_only=True)
class HeaderFlags:
    raises: list[str] | None = None
    """The symptom is an error of this type."""
    message: str | None = None
    """Text that the error must contain; `...` stands for anything."""
    wrong_value: bool = False
    """The symptom is that the script's own check fails."""
    crashes: bool = False
    """The symptom is a crash."""
    hangs: float | None = None
    """The symptom is no end within this many seconds."""
    timeout: float | None = None
    """The seconds after which a run is a hang."""
    devices: int | None = None
    """How many devices the script needs."""
    topology: str | None = None
    """The TPU that tpu-compile compiles for, like v6e:2x2."""
    env: list[str] | None = None
    """NAME=VALUE. No variable of your shell reaches a script."""

    def given(self) -> dict[str, Any]:
        """Return the flags that were given, as keyword arguments of the Python API."""
        if bare := [text for text in self.env or () if "=" not in text]:
            raise BadInput(f"--env {bare[0]} has no value", "Write --env NAME=VALUE.")
        variables = dict(text.split("=", 1) for text in self.env or ())
        keys = dataclasses.asdict(self) | {"env": variables or None}
        return {
            key: value for key, value in keys.items() if value is not None and value is not False
        }


NO_HEADER_FLAGS = HeaderFlags()
