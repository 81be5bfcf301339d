"""`hangs = SECONDS`: the case runs for longer than that."""

import ast
from typing import Any

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms import base
from bugmatrix.verdict.symptoms.base import HeaderKeys, Outcomes, Symptom, SymptomKind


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

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        match node:
            case ast.While(test, body) if base.is_constant(test):
                work = [n for s in body for n in ast.walk(s) if isinstance(n, ast.Call | ast.Break)]
                return all("sleep" in ast.unparse(each) for each in work)
            case ast.Call(args=[ast.Constant(int() | float() as n)]) if n < (symptom.seconds or 0):
                return False  # A short sleep may be what brings a race about.
        return base.is_call(node, r"(\w+\.)?(sleep|pause)")
