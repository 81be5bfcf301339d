"""`wrong_value = true`: one of the case's own checks fails."""

import ast

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import HeaderKeys, Outcomes, Symptom, SymptomKind, is_constant


class WrongValue(SymptomKind, key="wrong_value", rank=2):
    label = "a wrong value"
    takes_message = True

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.origin == "check"

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        return {self.key: True} if outcome.origin == "check" else None

    def deciding_types(self, symptom: Symptom) -> set[str]:
        return {"AssertionError"}

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        return isinstance(node, ast.Assert) and is_constant(node.test)
