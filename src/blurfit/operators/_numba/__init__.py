"""Compiled float32 loops."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from blurfit.operators._numba.cache import KernelCache

OPTIONS: dict[str, Any] = {
    # Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp", "afn"},
    "error_model": "numpy",
    "_nrt": False,  # no reference counts, so a loop must not allocate
    "no_cfunc_wrapper": True,
}
REGISTER_WIDTH = 16 if "+avx512f" in get_host_cpu_features() else 8  # in float32 values
SOURCE_CRC = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__path__[0]).glob("*.py")))))


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Return `function` compiled as an entry point that releases the GIL."""
    # Numba's cache misses edits to other files, but names its entries after the function.
    function.__qualname__ += f"_{SOURCE_CRC:x}_{REGISTER_WIDTH}"
    kernel = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable cache directory
        kernel._cache = KernelCache(function)
    return cast(Function, kernel)


def compile_inline[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Return `function` registered for inlining into compiled code, with no Python wrapper."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS, **options)(function))


def compile_noalias[Function: Callable[..., Any]](function: Function) -> Function:
    """Return `function` inlined, asserting that its output aliases no other argument.

    As with C's `restrict`, the loop then need not check for overlap before each row.
    """
    return compile_inline(function, pipeline_class=_NoAliasCompiler)


class _NoAliasCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True  # which numba's decorators do not offer
        return super().define_pipelines()
