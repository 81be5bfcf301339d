"""Progress events, and the one listener that receives them."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass


class Event:
    """Something that happened during a call. `str(event)` describes it in one line."""


@dataclass(frozen=True)
class Notice(Event):
    """A message for the user, such as the name of an environment that is being built."""

    text: str

    def __str__(self) -> str:
        return self.text


Listener = Callable[[Event], None]

# A thread that reports progress has to run in a copy of its starter's context.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the events of this block to a listener. With None, the outer listener stays."""
    token = _listener.set(listener or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def emit(event: Event) -> None:
    if listener := _listener.get():
        listener(event)


def notify(text: str) -> None:
    emit(Notice(text))
