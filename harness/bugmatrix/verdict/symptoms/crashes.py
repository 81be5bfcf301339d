"""`crashes = true`, or `crashes = "SIGSEGV"`: a signal ends the process."""

import ast
import signal
from collections.abc import Iterable, Sequence
from typing import Any

from bugmatrix.errors import BadInput, suggest
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import HeaderKeys, Symptom, SymptomKind, calls_of

_CRASHING = r"(\w+\.)?(abort|kill|killpg|raise_signal|pthread_kill|string_at|memset|_sig\w+)"


class Crashes(SymptomKind, key="crashes", rank=4):
    label = "a crash"
    needs_shutdown = True

    def read(self, value: Any, message: str | None) -> Symptom:
        if value is True:
            return Symptom(self.key)
        name, known = "SIG" + str(value).upper().removeprefix("SIG"), signal.Signals.__members__
        if name not in known:
            hint = suggest(name, known, 'Write crashes = true, or crashes = "SIGSEGV".')
            raise BadInput(f"`{value}` is not a signal", hint)
        return Symptom(self.key, (known[name].name,))

    def matches(self, symptom: Symptom, outcome: Outcome) -> bool:
        return outcome.kind == "signal" and (not symptom.names or outcome.type in symptom.names)

    def declare(self, outcome: Outcome, time_limit: float) -> HeaderKeys | None:
        return {self.key: outcome.type or True} if outcome.kind == "signal" else None

    def faked_at(
        self, symptom: Symptom, nodes: list[ast.AST], recorded: Sequence[Outcome]
    ) -> Iterable[int]:
        return [call.lineno for call in calls_of(_CRASHING, nodes)]
