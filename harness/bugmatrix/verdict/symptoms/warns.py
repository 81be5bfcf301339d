"""`warns = "Type"`: the case passes, and has shown that warning."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import HeaderKeys, Symptom, SymptomKind, calls_of, read_types


class Warns(SymptomKind, key="warns", rank=3):
    label = "a warning"
    takes_message = watches_warnings = True

    def read(self, value: Any, message: str | None) -> Symptom:
        return read_types(self.key, value, message)

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "warning" and outcome.is_of_type(symptom.names)

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        is_warning = outcome.kind == "warning"
        return {self.key: outcome.type, "message": outcome.message} if is_warning else None

    def faked_at(
        self, symptom: Symptom, nodes: list[ast.AST], recorded: Sequence[Outcome]
    ) -> Iterable[int]:
        return [call.lineno for call in calls_of(r"(warnings\.)?warn(_explicit)?", nodes)]
