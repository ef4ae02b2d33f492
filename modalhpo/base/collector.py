"""A pause of the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no garbage, so searching for cycles would double its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > 100_000 and not gc.get_freeze_count():
            gc.freeze()  # and back, which makes them old without a search
            gc.unfreeze()
        if was_running:
            gc.enable()
