"""Keeping OpenBLAS on one thread while any restoration runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock, _limit, _user_count = Lock(), ExitStack(), 0


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """The matrices are too small for more threads to pay.

    The limit is process-wide, so concurrent callers share it and the last one restores it.
    """
    global _user_count
    with _lock:
        if not _user_count:
            openblas = ThreadpoolController().select(internal_api="openblas")
            _limit.enter_context(openblas.limit(limits=1))
        _user_count += 1
    try:
        yield
    finally:
        with _lock:
            _user_count -= 1
            if not _user_count:
                _limit.close()
