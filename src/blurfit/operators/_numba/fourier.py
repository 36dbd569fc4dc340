"""Stockham's FFT on one register of independent lines at a time, for lengths 2ᵃ3ᵇ5ᶜ.

SciPy's wheels transform four lines at a time and allocate at every pass, which takes several times
as long. An *element* is a register of real parts followed by one of imaginary parts.
"""

from typing import Any

import numpy as np

from blurfit.arrays import Image
from blurfit.operators._numba import REGISTER_WIDTH, compile_inline, compile_kernel
from blurfit.operators._numba.vectors import load_vector, store_vector, zero_vector

ELEMENT = 2 * REGISTER_WIDTH  # in float32 values
HALF, SINE_THIRD = np.float32(0.5), np.float32(np.sin(2 * np.pi / 3))
COSINE_1, COSINE_2 = np.float32(np.cos(2 * np.pi / 5)), np.float32(np.cos(4 * np.pi / 5))
SINE_1, SINE_2 = np.float32(np.sin(2 * np.pi / 5)), np.float32(np.sin(4 * np.pi / 5))

Complex = tuple[Any, Any]  # of vectors


def build_roots(count: int, period: int) -> Image:
    """Return the real and imaginary parts of exp(−2πik / `period`), for k below `count`."""
    angles = -2 * np.pi * np.arange(count) / period
    return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


@compile_inline
def load_complex(array: Image, offset: int, imaginary_step: int) -> Complex:
    template = zero_vector(REGISTER_WIDTH)
    return load_vector(array, offset, template), load_vector(
        array, offset + imaginary_step, template
    )


@compile_inline
def store_complex(array: Image, offset: int, imaginary_step: int, z: Complex) -> None:
    store_vector(array, offset, z[0])
    store_vector(array, offset + imaginary_step, z[1])


@compile_inline
def multiply_complex(real: Any, imaginary: Any, z: Complex) -> Complex:
    return real * z[0] - imaginary * z[1], real * z[1] + imaginary * z[0]


@compile_inline
def _add_and_subtract(a: Complex, b: Complex) -> tuple[Complex, Complex]:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


@compile_inline
def _add_quarter_turns(a: Complex, b: Complex) -> tuple[Complex, Complex]:
    """Return a − ib and a + ib."""
    return (a[0] + b[1], a[1] - b[0]), (a[0] - b[1], a[1] + b[0])


@compile_inline
def _combine_linearly(u: Any, a: Complex, v: Any, b: Complex) -> Complex:
    return u * a[0] + v * b[0], u * a[1] + v * b[1]


@compile_kernel
def transform_lines(
    data: Image, start: int, scratch: Image, roots: Image, batch: int, is_inverse: bool
) -> None:
    """Transform `len(roots)` groups of `batch` elements from `start`, in place and unnormalised."""
    # Exchanging the real and imaginary parts turns the transform into its inverse.
    real, imaginary = (REGISTER_WIDTH, -REGISTER_WIDTH) if is_inverse else (0, REGISTER_WIDTH)
    source, source_start, target, target_start = data, start + real, scratch, real
    length, stride, is_in_scratch = len(roots), batch * ELEMENT, False
    while length > 1:
        radix = 4 if length % 4 == 0 else 3 if length % 3 == 0 else 5 if length % 5 == 0 else 2
        root_step, length = len(roots) // length, length // radix
        for p in range(length):
            first, out = source_start + p * stride, target_start + p * radix * stride
            _run_butterflies(
                (source, first, length * stride),
                (target, out, stride),
                imaginary,
                radix,
                roots,
                p * root_step,
            )
        source, source_start, target, target_start = target, target_start, source, source_start
        stride, is_in_scratch = stride * radix, not is_in_scratch
    if is_in_scratch:
        for offset in range(0, stride, ELEMENT):
            element = load_complex(scratch, offset, REGISTER_WIDTH)
            store_complex(data, start + offset, REGISTER_WIDTH, element)


@compile_inline
def _run_butterflies(
    inputs: tuple[Image, int, int],
    outputs: tuple[Image, int, int],
    imaginary: int,
    radix: int,
    roots: Image,
    root_index: int,
) -> None:
    """Run those with one set of twiddle factors. A tuple is an array, an offset and a stride."""
    (source, first, gap), (target, out, stride) = inputs, outputs

    def load_input(offset: int, index: int) -> Complex:
        return load_complex(source, first + offset + index * gap, imaginary)

    def store_output(offset: int, index: int, z: Complex) -> None:
        factor = index * root_index
        z = multiply_complex(roots[factor, 0], roots[factor, 1], z) if index else z
        store_complex(target, out + offset + index * stride, imaginary, z)

    for i in range(0, stride, ELEMENT):
        if radix == 4:
            even_sum, even_difference = _add_and_subtract(load_input(i, 0), load_input(i, 2))
            odd_sum, odd_difference = _add_and_subtract(load_input(i, 1), load_input(i, 3))
            total, second = _add_and_subtract(even_sum, odd_sum)
            lowest, highest = _add_quarter_turns(even_difference, odd_difference)
            store_output(i, 2, second)
        elif radix == 3:
            a, (pair, difference) = (
                load_input(i, 0),
                _add_and_subtract(load_input(i, 1), load_input(i, 2)),
            )
            total = a[0] + pair[0], a[1] + pair[1]
            lowest, highest = _add_quarter_turns(
                (a[0] - HALF * pair[0], a[1] - HALF * pair[1]),
                (SINE_THIRD * difference[0], SINE_THIRD * difference[1]),
            )
        elif radix == 5:
            a = load_input(i, 0)
            outer, outer_difference = _add_and_subtract(load_input(i, 1), load_input(i, 4))
            inner, inner_difference = _add_and_subtract(load_input(i, 2), load_input(i, 3))
            total = a[0] + outer[0] + inner[0], a[1] + outer[1] + inner[1]
            lowest, highest = _add_quarter_turns(
                _add_and_subtract(a, _combine_linearly(COSINE_1, outer, COSINE_2, inner))[0],
                _combine_linearly(SINE_1, outer_difference, SINE_2, inner_difference),
            )
            second, third = _add_quarter_turns(
                _add_and_subtract(a, _combine_linearly(COSINE_2, outer, COSINE_1, inner))[0],
                _combine_linearly(SINE_2, outer_difference, -SINE_1, inner_difference),
            )
            store_output(i, 2, second)
            store_output(i, 3, third)
        else:
            total, lowest = _add_and_subtract(load_input(i, 0), load_input(i, 1))
            highest = lowest
        store_output(i, 0, total)
        store_output(i, 1, lowest)
        store_output(i, radix - 1, highest)
