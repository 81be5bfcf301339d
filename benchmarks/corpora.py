"""Large made-up projects, in a temporary folder, for benchmarks of what only reads records.

Their cases are copies of the bundled ones and their cells are dealt out by a seeded generator, so
they say nothing about any release.
"""

import random
import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bugmatrix.case.find import find_cases
from bugmatrix.case.load import load_case, source_text
from bugmatrix.project import BUNDLED
from bugmatrix.record.file import read_record, record_path
from bugmatrix.record.merge import merge, record_of
from bugmatrix.verdict.outcome import Outcome


def write_project(root: Path, cases: int, releases: int) -> None:
    """Each case has every release, and a bug that comes and goes at random ones."""
    chance, folder = random.Random(0), root / "cases" / "jax"
    folder.mkdir(parents=True)
    models = []
    for case in find_cases([str(BUNDLED / "cases" / "jax")]):
        cells = [e for e in read_record(case).cells if e.backend == "cpu" and e.source == "lock"]
        own = [entry for entry in cells if list(entry.pins) == ["jax"]][-releases:]
        failing = [entry for entry in cells if entry.verdict == "reproduces"]
        if len(own) == releases and failing and case.dependencies == ("jax",):
            models.append((case, own, failing))
    for number in range(cases):
        model, cells, failing = models[number % len(models)]
        path = folder / f"{model.slug}_{number}.py"
        code = re.sub(r"(?ms)^# \[+tool.bugmatrix.matrix.*?(?=^# ///)", "", source_text(model))
        matrix = f'# [tool.bugmatrix.matrix]\n# jax = ["{cells[-1].pins["jax"]}"]\n# ///\n'
        path.write_text(code.replace("# ///\n", matrix) + f"\nNUMBER = {number}\n")
        case = load_case(path)
        first, last = sorted(chance.sample(range(releases + 10), 2))
        entries = [
            replace(
                entry,
                hash=case.hash,
                outcomes=failing[at % len(failing)].outcomes if first <= at < last else _PASS,
            )
            for at, entry in enumerate(cells)
        ]
        record = record_of(case, merge(case, [], entries))
        record_path(case).write_bytes(msgspec.json.format(msgspec.json.encode(record), indent=1))


_PASS = (Outcome("pass"),)
