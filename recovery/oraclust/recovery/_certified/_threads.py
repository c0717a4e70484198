"""Keeps BLAS to one thread while any recovery computes.

Its sums depend on its number of threads, and a replay must retrace them. On matrices of this size
more threads gain little, and under a container's CPU quota they lose a great deal.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import ThreadpoolController

_libraries = ThreadpoolController()
_lock, _limit, _users = Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Set the limit. It is the whole process's, so the last to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
