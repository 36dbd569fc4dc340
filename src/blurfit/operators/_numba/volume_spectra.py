"""The passes of a 3-D convolution, each of which works in cache.

A real plane of 2H rows is packed as H complex ones: row j plus i times row j + H, twisted by
exp(iπj / 2H). A cyclic convolution of those is a negacyclic one of the plane (Crandall and Fagin,
1994, "Discrete weighted transforms and large-integer arithmetic").

`spectrum` is flat, in the order Z, strips of Y frequencies, X, and an element of that strip.
"""

from blurfit.arrays import Image
from blurfit.operators._numba import REGISTER_WIDTH, compile_kernel
from blurfit.operators._numba.fourier import (
    ELEMENT,
    load_complex,
    multiply_complex,
    store_complex,
    transform_lines,
)
from blurfit.operators._numba.vectors import prefetch_line, transpose_block, zero_vector

AXIAL_BATCH = 8  # elements, so that each plane is read in runs of several cache lines

Roots = tuple[Image, ...]  # along Z, Y and X, and the conjugate of the twist
Buffers = tuple[Image, ...]  # two


@compile_kernel
def transform_planes(planes: Image, spectrum: Image, roots: Roots, buffers: Buffers) -> None:
    (_, y_roots, x_roots, twist), (lines, scratch) = roots, buffers
    half, width, strip_count = len(y_roots), planes.shape[2], -(-len(y_roots) // REGISTER_WIDTH)
    zero = zero_vector(REGISTER_WIDTH)
    for z in range(len(planes)):
        for x in range(0, width, REGISTER_WIDTH):
            for j in range(half):
                row = load_complex(planes, (2 * z * half + j) * width + x, half * width)
                row = multiply_complex(twist[j, 0], -twist[j, 1], row)
                store_complex(lines, j * ELEMENT, REGISTER_WIDTH, row)
            for j in range(half, strip_count * REGISTER_WIDTH):
                store_complex(lines, j * ELEMENT, REGISTER_WIDTH, (zero, zero))
            transform_lines(lines, 0, scratch, y_roots, 1, False)
            for strip in range(strip_count):
                block, target = strip * REGISTER_WIDTH, (z * strip_count + strip) * width + x
                for part in 0, REGISTER_WIDTH:
                    transpose_block(
                        lines, block * ELEMENT + part, spectrum, target * ELEMENT + part, ELEMENT
                    )
        for strip in range(z * strip_count, (z + 1) * strip_count):
            transform_lines(spectrum, strip * width * ELEMENT, scratch, x_roots, 1, False)


@compile_kernel
def invert_planes(spectrum: Image, planes: Image, roots: Roots, buffers: Buffers) -> None:
    (_, y_roots, x_roots, twist), (lines, scratch) = roots, buffers
    half, width, strip_count = len(y_roots), planes.shape[2], -(-len(y_roots) // REGISTER_WIDTH)
    for z in range(len(planes)):
        for strip in range(z * strip_count, (z + 1) * strip_count):
            transform_lines(spectrum, strip * width * ELEMENT, scratch, x_roots, 1, True)
        for x in range(0, width, REGISTER_WIDTH):
            for strip in range(strip_count):
                block, source = strip * REGISTER_WIDTH, (z * strip_count + strip) * width + x
                for part in 0, REGISTER_WIDTH:
                    transpose_block(
                        spectrum, source * ELEMENT + part, lines, block * ELEMENT + part, ELEMENT
                    )
            transform_lines(lines, 0, scratch, y_roots, 1, True)
            for j in range(half):
                row = load_complex(lines, j * ELEMENT, REGISTER_WIDTH)
                row = multiply_complex(twist[j, 0], twist[j, 1], row)
                store_complex(planes, (2 * z * half + j) * width + x, half * width, row)


@compile_kernel
def filter_axially(
    spectrum: Image,
    plane_counts: tuple[int, int],
    transfer: Image,
    is_adjoint: bool,
    roots: Roots,
    buffers: Buffers,
) -> None:
    """Transform along Z, multiply and invert, given the numbers of planes to read and to write.

    `transfer` has the axes batch, Z frequency, and `AXIAL_BATCH` elements.
    """
    (read_count, write_count), z_roots, (lines, scratch) = plane_counts, roots[0], buffers
    run, plane_size = AXIAL_BATCH * ELEMENT, spectrum.size // len(z_roots)
    zero = zero_vector(REGISTER_WIDTH)
    for start in range(0, plane_size, run):
        for z in range(len(z_roots)):
            for i in range(0, run, ELEMENT):
                value = zero, zero
                if z < read_count:
                    value = load_complex(spectrum, z * plane_size + start + i, REGISTER_WIDTH)
                    prefetch_line(spectrum, z * plane_size + start + run + i)
                    prefetch_line(spectrum, z * plane_size + start + run + i + REGISTER_WIDTH)
                store_complex(lines, z * run + i, REGISTER_WIDTH, value)
        transform_lines(lines, 0, scratch, z_roots, AXIAL_BATCH, False)
        for i in range(0, len(z_roots) * run, ELEMENT):
            real, imaginary = load_complex(transfer, start * len(z_roots) + i, REGISTER_WIDTH)
            imaginary = zero - imaginary if is_adjoint else imaginary
            product = multiply_complex(real, imaginary, load_complex(lines, i, REGISTER_WIDTH))
            store_complex(lines, i, REGISTER_WIDTH, product)
        transform_lines(lines, 0, scratch, z_roots, AXIAL_BATCH, True)
        for z in range(write_count):
            for i in range(0, run, ELEMENT):
                value = load_complex(lines, z * run + i, REGISTER_WIDTH)
                store_complex(spectrum, z * plane_size + start + i, REGISTER_WIDTH, value)
