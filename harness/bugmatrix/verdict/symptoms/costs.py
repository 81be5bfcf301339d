"""`slower = N` and `larger = N`: the case costs more than N times what its baseline() does."""

import ast
from typing import Any, ClassVar

from bugmatrix.errors import BadInput
from bugmatrix.verdict.cost import Cost, cost_name
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import Outcomes, Symptom, SymptomKind, is_call


class Slower(SymptomKind, key="slower", rank=6):
    label = "a slowdown"
    costs: ClassVar[tuple[Cost, ...]] = ("time", "compile-time")

    def read(self, value: Any, message: str | None) -> Symptom:
        if type(value) not in (int, float) or not 1 < value < 10**9:
            hint = f"Write {self.key} = 5, for more than 5 times the cost of baseline()."
            raise BadInput(f"`{self.key}` is not a number above 1", hint)
        return Symptom(self.key, cost=self.costs[0], times=float(value))

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "cost"

    def describe(self, symptom: Symptom) -> str:
        cost = cost_name(symptom.cost or self.costs[0])
        return f"over {symptom.times or 0:g} times the {cost} of baseline()"

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        return is_call(node, r"(\w+\.)?sleep")


class Larger(Slower, key="larger", rank=7):
    label = "more memory"
    costs = ("memory",)

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        return is_call(node, r"bytearray|(mmap\.)?mmap")
