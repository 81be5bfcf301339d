"""`wrong_value = true`: one of the case's own checks fails."""

import ast
from collections.abc import Iterable, Sequence

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import HeaderKeys, Symptom, SymptomKind, is_constant


class WrongValue(SymptomKind, key="wrong_value", rank=2):
    label = "a wrong value"
    takes_message = True

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.origin == "check"

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        return {self.key: True} if outcome.origin == "check" else None

    def deciding_types(self, symptom: Symptom) -> Iterable[str]:
        return ["AssertionError"]

    def faked_at(
        self, symptom: Symptom, nodes: list[ast.AST], recorded: Sequence[Outcome]
    ) -> Iterable[int]:
        return [n.lineno for n in nodes if isinstance(n, ast.Assert) and is_constant(n.test)]
