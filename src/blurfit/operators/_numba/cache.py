"""Numba's disk cache, made quick to load and safe for jobs that start together."""

import zlib
from collections.abc import Callable
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):
    """What `cache=True` installs. It raises RuntimeError if no directory is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _IndexPerKey(self.cache_path, self._impl.filename_base, source_stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load without importing all of numba's overloads, which takes 0.25 s.

        Only the compiler and code that uses numba's runtime need them, and `_nrt` is off.
        """
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _IndexPerKey:
    """Numba numbers the entries of one index without a lock, so two processes can swap them."""

    def __init__(self, directory: str, stem: str, source_stamp: object) -> None:
        self._directory, self._stem, self._source_stamp = directory, stem, source_stamp

    def load(self, key: object) -> Any:
        return self._open_index(key).load(key)

    def save(self, key: object, data: object) -> None:
        self._open_index(key).save(key, data)

    def _open_index(self, key: object) -> IndexDataCacheFile:
        stem = f"{self._stem}-{zlib.crc32(repr(key).encode()):x}"  # of the signature and the CPU
        return IndexDataCacheFile(self._directory, stem, self._source_stamp)
