"""A run in parts: which environments are whose, and what a part hands on to `merge`."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from packaging.version import Version

from bugmatrix import project
from bugmatrix.cells import Cell
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.lock_store import known_lock
from bugmatrix.environment.rules import default_set
from bugmatrix.environment.spec import PLATFORM, Spec
from bugmatrix.errors import BadInput
from bugmatrix.execution.plan import Plan
from bugmatrix.execution.results import Observed
from bugmatrix.record.model import Record, Source, key_of
from bugmatrix.recording.update import stamp
from bugmatrix.storage import decode_versioned
from bugmatrix.verdict.outcome import Measurement, Untried

FORMAT = 1


class Shard(Struct, frozen=True):
    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            hint = "Write I/N with I from 1 to N, like --shard 2/4."
            raise BadInput(f"--shard {text} names no shard", hint)
        return cls(int(found[1]), int(found[2]))


class Item(Struct, frozen=True, omit_defaults=True):
    """A cell of the whole run, with its result if it was this shard's."""

    path: str
    hash: str
    spec: Spec
    backend: Literal["cpu", "gpu", "tpu", "tpu-compile", "gpu-lower"]
    owner: int
    candidate_pins: tuple[str, ...] = ()
    optional: bool = False
    measurement: Measurement | None = None
    untried: Untried | None = None
    spare: bool = False
    limit: float | None = None  # the seconds after which it was a hang
    stamp: str | None = None  # of its recorded entry, when the shard began

    def __post_init__(self) -> None:
        seen = self.measurement
        if seen and not seen.outcomes:
            raise ValueError("a cell has no outcome")
        for version in (*self.spec.pins.values(), *(seen.versions.values() if seen else ())):
            Version(version)


class ShardResult(Struct, frozen=True):
    """The `shard` of a run's JSON."""

    format: int
    index: int
    count: int
    platform: str
    items: list[Item]
    locks: dict[str, Lock]


def environment_of(spec: Spec) -> str:
    """A name that is the same on every machine, for every backend and wherever a wheel lies."""
    return Spec(spec.pins, spec.requires).name


def assign_shards(cells: Sequence[Cell], count: int) -> dict[str, int]:
    """The shard of each environment. The default ones go first, so plain runs are even too."""
    is_other: dict[str, bool] = {}
    for cell in cells:
        name = environment_of(cell.spec)
        is_other[name] = is_other.get(name, True) and name not in (default_set(cell.root) or ())
    order = sorted(is_other, key=lambda name: (is_other[name], name))
    return {name: position % count + 1 for position, name in enumerate(order)}


def part_of(whole: Plan, owners: dict[str, int], shard: Shard) -> Plan:
    own = [cell for cell in whole.cells if owners[environment_of(cell.spec)] == shard.index]
    return dataclasses.replace(whole, cells=own, elsewhere=len(whole.cells) - len(own))


def shard_result(
    shard: Shard,
    whole: Plan,
    owners: dict[str, int],
    observed: Observed,
    records: Mapping[str, Record],
) -> ShardResult:
    items, locks = [], {}
    for cell in whole.cells:
        seen = observed.get(cell.id)
        items.append(
            Item(
                path=_portable(cell),
                hash=cell.case.hash,
                spec=cell.spec,
                backend=cell.backend,  # type: ignore[arg-type]
                owner=owners[environment_of(cell.spec)],
                candidate_pins=cell.candidate_pins,
                optional=cell.id in whole.optional,
                measurement=seen if isinstance(seen, Measurement) else None,
                untried=seen if isinstance(seen, Untried) else None,
                spare=cell.id in whole.spare,
                limit=cell.case.time_limit,
                stamp=_stamp(cell, records[cell.case.file]),
            )
        )
        if isinstance(seen, Measurement) and (lock := known_lock(cell.spec, cell.root)):
            locks[cell.spec.name] = lock
    return ShardResult(FORMAT, shard.index, shard.count, PLATFORM, items, locks)


def _stamp(cell: Cell, record: Record) -> str:
    source: Source = (
        "interpreter" if cell.spec.interpreter else "path" if cell.spec.wheels else "lock"
    )
    return stamp(record.by_key.get(key_of(PLATFORM, cell.backend, source, cell.spec.pins)))


def _portable(cell: Cell) -> str:
    path = cell.case.path
    for root in (project.current(), project.BUNDLED, Path.cwd()):
        if path.is_relative_to(root):
            return str(path.relative_to(root))
    return str(path)


class _Document(Struct):
    shard: msgspec.Raw


def read_shard_result(path: Path) -> ShardResult:
    hint = "Give the output of `bugmatrix run --shard I/N --json`."
    try:
        content = path.read_bytes()
        # PowerShell's `>` writes UTF-16.
        text = content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
        raw = msgspec.json.decode(text, type=_Document).shard
        share = decode_versioned(path, bytes(raw), ShardResult, FORMAT, "shard")
    except OSError as error:
        raise BadInput(f"can't be read: {error.strerror}", "Check the path.", path) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"is not the result of a shard: {error}", hint, path) from None
    if share.platform != PLATFORM:
        hint = f"Merge on {share.platform}."
        raise BadInput(f"was run on {share.platform}, and this is {PLATFORM}", hint, path)
    return share
