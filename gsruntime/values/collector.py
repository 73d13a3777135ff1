"""Pausing Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python would search a growing structure for cycles again and again, doubling the time."""
    # Only the thread that turns it off may turn it on, and that one always does.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def age_objects() -> None:
    """Moves every object to the oldest generation, which collections seldom search."""
    # Unfreezing would undo a freeze of the host's.
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
