"""Word of numba's compiling, which takes long enough to look like a hang."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell, self._told = tell, False

    def on_start(self, _: event.Event) -> None:
        if not self._told:
            self._told = True
            self._tell()

    def on_end(self, _: event.Event) -> None:
        """numba requires this method."""


@contextmanager
def before_compiling(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` when compiling first begins. Code that is loaded from the cache does not."""
    with event.install_listener("numba:compile", _Once(tell)):
        yield
