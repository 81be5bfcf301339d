"""Real bug reports, run on the versions that matter.

The names in `__all__` are the Python API, which docs/python.md describes. Every module is internal.
"""

import importlib
from typing import Any

# Each is imported on first use, so that a command which only reads the records answers at once.
_MODULES = {
    "errors": ["BadInput", "BadInputs", "BugmatrixError", "Interrupted", "Unavailable"],
    "progress": ["Event", "Notice"],
    "verdict.outcome": ["Verdict"],
    "history.change": ["Change"],
    "python_api.base": ["Result"],
    "python_api.run": ["run", "merge", "RunResult"],
    "python_api.bisect": ["bisect", "BisectResult"],
    "python_api.lookup": ["lookup", "LookupResult"],
    "python_api.cases": ["list", "show", "ListResult", "ShowResult"],
    "python_api.diff": ["diff", "DiffResult"],
    "python_api.report": ["report", "ReportResult"],
    "python_api.new": ["new", "NewResult"],
    "python_api.check": ["check", "CheckResult"],
    "python_api.reduce": ["reduce", "ReduceResult"],
    "python_api.envs": [
        "envs",
        "lock_envs",
        "prune_envs",
        "EnvsResult",
        "LockResult",
        "PruneResult",
    ],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            found = importlib.import_module(f"bugmatrix.{module}")
            return getattr(found, "list_cases" if name == "list" else name)
    raise AttributeError(f"module 'bugmatrix' has no attribute {name!r}")
