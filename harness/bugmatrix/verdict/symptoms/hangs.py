"""`hangs = SECONDS`: the case runs for longer than that."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms import base
from bugmatrix.verdict.symptoms.base import HeaderKeys, Symptom, SymptomKind


class Hangs(SymptomKind, key="hangs", rank=5):
    label = "a hang"
    is_intermittent = needs_shutdown = True

    def read(self, value: Any, message: str | None) -> Symptom:
        return Symptom(self.key, seconds=base.read_seconds(self.key, value))

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "timeout"

    def describe(self, symptom: Symptom) -> str:
        return f"no end within {symptom.seconds or 0:g} s"

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        return {self.key: time_limit} if outcome.kind == "timeout" else None

    def faked_at(
        self, symptom: Symptom, nodes: list[ast.AST], recorded: Sequence[Outcome]
    ) -> Iterable[int]:
        for call in base.calls_of(r"(\w+\.)?(sleep|pause)", nodes):
            match call.args:
                case [ast.Constant(int() | float() as seconds)] if seconds < (symptom.seconds or 0):
                    continue  # A short sleep may be what brings a race about.
            yield call.lineno
        yield from (node.lineno for node in nodes if isinstance(node, ast.While) and _is_idle(node))


def _is_idle(loop: ast.While) -> bool:
    work = [n for s in loop.body for n in ast.walk(s) if isinstance(n, ast.Call | ast.Break)]
    return base.is_constant(loop.test) and all("sleep" in ast.unparse(node) for node in work)
