"""`warns = "Type"`: the case passes, and has shown that warning."""

import ast
from typing import Any

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms import base
from bugmatrix.verdict.symptoms.base import HeaderKeys, Outcomes, Symptom, SymptomKind


class Warns(SymptomKind, key="warns", rank=3):
    label = "a warning"
    takes_message = watches_warnings = True

    def read(self, value: Any, message: str | None) -> Symptom:
        return base.read_types(self.key, value, message)

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "warning" and outcome.is_of_type(symptom.names)

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        is_warning = outcome.kind == "warning"
        return {self.key: outcome.type, "message": outcome.message} if is_warning else None

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        return base.is_call(node, r"(warnings\.)?warn(_explicit)?")
