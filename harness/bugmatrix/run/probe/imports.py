"""The libraries that the probe has imported, for as long as a fork can stand for a new process."""

import gc
import importlib
import sys
from typing import List, Set, Tuple

from . import execute, system


class Imports:
    def __init__(self) -> None:
        self._at_first = set(sys.modules)
        self._steps: List[Tuple[str, Set[str]]] = []  # each import, and all that was there after it

    def reach(self, modules: List[str]) -> str:
        """`ready` once it is as it would be after these imports, in this order, and no others.

        `other` if it has gone another way. `failed` if they fail, or leave a thread running.
        """
        loaded, done = self._at_first, 0
        for name in modules:
            if name in loaded:
                continue
            if done == len(self._steps) and not self._import(name):
                return "failed"
            if self._steps[done][0] != name:
                return "other"
            loaded, done = self._steps[done][1], done + 1
        return "ready" if done == len(self._steps) else "other"

    def _import(self, name: str) -> bool:
        # An import makes next to no garbage, and a collection would only slow it down.
        usual = gc.get_threshold()
        gc.set_threshold(0)
        try:
            importlib.import_module(name)
        except BaseException:
            return False
        if gc.get_threshold()[0] == 0:
            gc.set_threshold(*usual)
        gc.collect()  # now, or else each fork would
        self._steps.append((name, set(sys.modules)))
        own = len(execute.caught_warnings)
        is_safe = system.is_safe_to_fork()
        del execute.caught_warnings[own:]  # The trial fork's are none of the libraries'.
        return is_safe
