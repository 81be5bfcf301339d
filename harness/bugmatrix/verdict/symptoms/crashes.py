"""`crashes = true`, or `crashes = "SIGSEGV"`: a signal ends the process."""

import ast
import signal
from typing import Any

from bugmatrix.errors import BadInput, suggest
from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import HeaderKeys, Outcomes, Symptom, SymptomKind, is_call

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

    def is_faked_by(self, node: ast.AST, symptom: Symptom, recorded: Outcomes) -> bool:
        return is_call(node, _CRASHING)
