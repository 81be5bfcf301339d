"""Rendering the pages of a large project side by side."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
_SHARE, _CHUNK = 100, 20  # the items that pay for a process, and those that it takes at a time

# A fork inherits these, so that neither has to be pickled.
_inherited: list[tuple[Callable[[Any], str], Sequence[Any]]] = []


def on_all_cores(work: Callable[[T], str], items: Sequence[T]) -> list[str]:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if (workers := min(cores, len(items) // _SHARE)) < 2:
        return list(map(work, items))
    _inherited[:] = [(work, items)]
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent)
    try:
        return list(pool.map(_work, range(len(items)), chunksize=_CHUNK))
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _work(index: int) -> str:
    work, items = _inherited[0]
    return work(items[index])
