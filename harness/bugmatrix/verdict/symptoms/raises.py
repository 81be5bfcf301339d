"""`raises = "Type"`: the case raises that type or a subclass."""

import ast
from typing import Any

from bugmatrix.verdict.masking import contains
from bugmatrix.verdict.outcome import Outcome, short_name
from bugmatrix.verdict.symptoms.base import HeaderKeys, Outcomes, Symptom, SymptomKind, read_types


class Raises(SymptomKind, key="raises", rank=1):
    label = "an error"
    takes_message = True

    def read(self, value: Any, message: str | None) -> Symptom:
        return read_types(self.key, value, message)

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "exception" and outcome.is_of_type(symptom.names)

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        is_error = outcome.kind == "exception" and outcome.origin != "check"
        return {self.key: outcome.type, "message": outcome.message} if is_error else None

    def deciding_types(self, symptom: Symptom) -> set[str]:
        return symptom.short_names

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        if recorded and all(o.frames and not o.frames[-1].startswith("case.py") for o in recorded):
            return False
        if isinstance(node, ast.Assert):
            return "AssertionError" in symptom.short_names
        if not isinstance(node, ast.Raise) or not node.exc:
            return False
        raised = ast.unparse(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)
        # Where the record has the error start in the case, any `raise` can be its source.
        if recorded or short_name(raised) in symptom.short_names:
            return True
        text = " ".join(str(n.value) for n in ast.walk(node) if isinstance(n, ast.Constant))
        return bool(symptom.message and contains(text, symptom.message))
