"""Under a cap on memory, libraries abort or fail in any way. This tells that from a fault."""

import mmap
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from modalhpo.base.errors import InputError

_ROOM = 2**29
"""A fault with less than this left under the cap is put down to the cap."""
_MOST_ARENAS = -8


def out_of_memory() -> InputError:
    hint = "give it more memory, or a smaller log or theory"
    return InputError("out-of-memory", "modalhpo ran out of memory", hint=hint)


def watch() -> Callable[[], None]:
    """Under a cap, returns only in a child, which must call the result before it ends.

    The parent ends as the child does, or raises `out_of_memory` if the child never got that far.
    """
    if not _is_capped():
        return lambda: None
    ended = mmap.mmap(-1, 1)
    if not (child := os.fork()):
        with suppress(ImportError, AttributeError):  # glibc sets 64 MB aside for each thread
            import ctypes

            ctypes.CDLL(None).mallopt(_MOST_ARENAS, 1)
        return lambda: ended.write_byte(1)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, frame: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0 and -status not in (signal.SIGABRT, signal.SIGSEGV):
        with suppress(OSError):  # SIGKILL has no handler to take away
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    if status < 0 or not (ended[0] or status == 128 + signal.SIGINT):
        raise out_of_memory()
    os._exit(status)


def is_nearly_spent() -> bool:
    if _is_capped():
        try:
            mmap.mmap(-1, _ROOM, flags=mmap.MAP_PRIVATE).close()
        except (OSError, MemoryError):
            return True
    return False


def _is_capped() -> bool:
    if sys.platform == "win32" or sys.argv[1:2] in (["run"], ["lsp"]):  # those must stay killable
        return False
    import resource

    limits = map(resource.getrlimit, (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(soft != resource.RLIM_INFINITY for soft, _ in limits)
