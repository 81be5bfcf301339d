"""The kinds of symptom that a header can declare. Each module here adds one to `KINDS`."""

import importlib
import pkgutil

from bugmatrix.verdict.outcome import Outcome
from bugmatrix.verdict.symptoms.base import KINDS, HeaderKeys, Symptom, SymptomKind

__all__ = ["KINDS", "Symptom", "SymptomKind", "keys_for"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
for _key in sorted(KINDS, key=lambda key: KINDS[key].rank):
    KINDS[_key] = KINDS.pop(_key)


def keys_for(outcome: Outcome, time_limit: float = 0) -> HeaderKeys:
    """Return the keys that declare an outcome as the symptom, or none if it can't be one."""
    if outcome.origin in ("import", "lacks"):
        return {}
    proposals = (kind.declare(outcome, time_limit) for kind in KINDS.values())
    return next(filter(None, proposals), {})
