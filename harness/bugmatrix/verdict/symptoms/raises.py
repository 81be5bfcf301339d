"""`raises = "Type"`: the case raises that type or a subclass."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from bugmatrix.verdict.masking import contains
from bugmatrix.verdict.outcome import Outcome, short_name
from bugmatrix.verdict.symptoms.base import HeaderKeys, Symptom, SymptomKind, read_types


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

    def deciding_types(self, symptom: Symptom) -> Iterable[str]:
        return symptom.short_names

    def faked_at(
        self, symptom: Symptom, nodes: list[ast.AST], recorded: Sequence[Outcome]
    ) -> Iterable[int]:
        if recorded and all(o.frames and not o.frames[-1].startswith("case.py") for o in recorded):
            return ()
        lines = set()
        for node in nodes:
            if isinstance(node, ast.Assert) and "AssertionError" in symptom.short_names:
                lines.add(node.lineno)
            # Where the record has the error start in the case, any `raise` can be its source.
            if isinstance(node, ast.Raise) and node.exc and (recorded or _is_alike(node, symptom)):
                lines.add(node.lineno)
        return lines


def _is_alike(node: ast.Raise, symptom: Symptom) -> bool:
    """Return whether a `raise` has the symptom's type or its message."""
    raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    if raised and short_name(ast.unparse(raised)) in symptom.short_names:
        return True
    text = " ".join(str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))
    return bool(symptom.message and contains(text, symptom.message))
