"""One fused pass for each solver's update, given the gradient of the data term.

D takes forward differences, zero in the last row or column. A row of a vector field starts with
ROW_PADDING zeros, the last of which stands for the column left of the image.
"""

from blurfit.arrays import CACHE_LINE, Image
from blurfit.operators._numba import compile_inline, compile_kernel, compile_noalias
from blurfit.operators._numba import formulas as pixel
from blurfit.operators._numba.formulas import Pair, Real, Scalar, Scalars

ROW_PADDING = CACHE_LINE
Rows = tuple[Image, Image]  # a row, and the one below it
Field = tuple[Image, Image, Image]  # dx, dy of the row above, dy

# The work on one row.


@compile_inline
def _pad_rows(row: Image, below: Image, width: int) -> Rows:
    row[width] = row[width - 1]  # in the padding, so that the last difference is zero
    return row, below


@compile_inline
def _get_rows(x_bar: Image, i: int, width: int) -> Rows:
    return _pad_rows(x_bar[i], x_bar[min(i + 1, len(x_bar) - 1)], width)


@compile_inline
def _compute_differences(rows: Rows, j: int) -> Pair:
    row, below = rows
    return row[j + 1] - row[j], below[j] - row[j]


@compile_inline
def _get_field(buffer: Image, i: int) -> Field:
    """Return row i of a field that is stored in a ring buffer of three rows."""
    return buffer[0], buffer[2 - i % 2], buffer[1 + i % 2]


@compile_inline
def _store_field(field: Field, j: int, value: Pair) -> None:
    field[0][ROW_PADDING + j], field[2][ROW_PADDING + j] = value


@compile_inline
def _apply_adjoint(field: Field, j: int) -> Scalar:
    (dx, above, dy), k = field, ROW_PADDING + j
    return pixel.apply_adjoint_difference(dx[k - 1], dx[k], above[k], dy[k])


@compile_noalias
def _project_row(
    rows: Rows, width: int, slopes: Field, flux: Field, radius: Scalar, isotropic: bool
) -> None:
    for j in range(width):
        dx, dy = _compute_differences(rows, j)
        _store_field(slopes, j, (dx, dy))
        _store_field(flux, j, pixel.project_dual(dx, dy, radius, isotropic))


@compile_noalias
def _step_dual_row(
    rows: Rows, width: int, flux: Field, scalars: Scalars, relax: bool, isotropic: bool
) -> None:
    for j in range(width):
        old = flux[0][ROW_PADDING + j], flux[2][ROW_PADDING + j]
        new = pixel.step_dual(old, _compute_differences(rows, j), scalars, isotropic)
        _store_field(flux, j, pixel.relax_flux(new, old, scalars) if relax else new)


@compile_inline
def _step_dual(rows: Rows, width: int, flux: Field, scalars: Scalars, relax: bool) -> None:
    # A constant in each branch lets the compiler drop the other kind's arithmetic.
    if scalars.isotropic:
        _step_dual_row(rows, width, flux, scalars, relax, True)
    else:
        _step_dual_row(rows, width, flux, scalars, relax, False)


@compile_noalias
def _smooth_row(rows: Rows, width: int, flux: Field, scalars: Scalars) -> None:
    for j in range(width):
        _store_field(flux, j, pixel.compute_smoothed_flux(_compute_differences(rows, j), scalars))


@compile_noalias
def _predict_row(x_next: Image, x_bar: Image, grad: Image, flux: Field, scalars: Scalars) -> None:
    for j in range(grad.size):
        x_next[j] = pixel.step_primal(x_bar[j], grad[j], _apply_adjoint(flux, j), scalars)


@compile_noalias
def _step_gapg_row(
    x: Image,
    x_bar: Image,
    grad: Image,
    fields: tuple[Field, Field],
    last: Image,
    older: Image,
    scalars: Scalars,
) -> Pair:
    norms: Pair = Real(0), Real(0)
    for j in range(x.size):
        curvature, projected = _apply_adjoint(fields[0], j), _apply_adjoint(fields[1], j)
        penalty, older[j] = pixel.update_split(curvature, projected, last[j], older[j], scalars)
        old, new = x[j], pixel.step_primal(x_bar[j], grad[j], penalty, scalars)
        x[j], x_bar[j] = pixel.extrapolate_iterate(new, old, scalars)
        norms = pixel.accumulate_norms(norms, new, old)
    return norms


@compile_noalias
def _update_primal_row(
    x: Image, x_bar: Image, grad: Image, flux: Field, dual: Image, scalars: Scalars
) -> Pair:
    norms: Pair = Real(0), Real(0)
    for j in range(x.size):
        data_term = dual[j] = pixel.relax_data_dual(dual[j], grad[j], scalars)
        old, new = x[j], pixel.step_primal(x[j], data_term, _apply_adjoint(flux, j), scalars)
        x[j], x_bar[j] = pixel.relax_iterate(new, old, scalars)
        norms = pixel.accumulate_norms(norms, new, old)
    return norms


@compile_noalias
def _update_row(x: Image, x_bar: Image, grad: Image, flux: Field, scalars: Scalars) -> Pair:
    norms: Pair = Real(0), Real(0)
    for j in range(x.size):
        old, new = (x[j], pixel.step_primal(x_bar[j], grad[j], _apply_adjoint(flux, j), scalars))
        x[j], x_bar[j] = pixel.extrapolate_iterate(new, old, scalars)
        norms = pixel.accumulate_norms(norms, new, old)
    return norms


@compile_inline
def _add_norms(total: tuple[float, float], norms: Pair) -> tuple[float, float]:
    return total[0] + float(norms[0]), total[1] + float(norms[1])


@compile_inline
def _clear_buffer(buffer: Image) -> None:
    for i in range(buffer.shape[0]):
        for j in range(buffer.shape[1]):
            buffer[i, j] = 0


# The passes over the image. Each takes x, the extrapolated x̄, its data gradient, a row buffer,
# the packed Scalars and its state arrays, and returns ‖x⁺ − x‖² and ‖x‖². The array
# x̄, the buffer and the duals p have padded rows, and p's row i + 1 is the image's row i.

BUFFER_ROW_COUNT = 6


@compile_kernel
def run_gapg_step(
    x: Image, x_bar: Image, grad: Image, buffer: Image, packed: Image, last: Image, older: Image
) -> tuple[float, float]:
    """`last` and `older` hold the last two values of Dᵀd; the new one overwrites `older`."""
    scalars, (height, width), total = pixel.unpack_scalars(packed), x.shape, (0.0, 0.0)
    _clear_buffer(buffer)
    for i in range(height):
        rows = _get_rows(x_bar, i, width)
        slopes = _get_field(buffer, i)
        flux = _get_field(buffer[3:], i)
        if scalars.isotropic:
            _project_row(rows, width, slopes, flux, scalars.weight, True)
        else:
            _project_row(rows, width, slopes, flux, scalars.weight, False)
        norms = _step_gapg_row(x[i], x_bar[i], grad[i], (slopes, flux), last[i], older[i], scalars)
        total = _add_norms(total, norms)
    return total


@compile_kernel
def run_smoothed_step(
    x: Image, x_bar: Image, grad: Image, buffer: Image, packed: Image
) -> tuple[float, float]:
    """A gradient step on the data term plus weight · Σ √(|Dx|² + δ²)."""
    scalars, (height, width), total = pixel.unpack_scalars(packed), x.shape, (0.0, 0.0)
    _clear_buffer(buffer)
    for i in range(height):
        flux = _get_field(buffer, i)
        _smooth_row(_get_rows(x_bar, i, width), width, flux, scalars)
        total = _add_norms(total, _update_row(x[i], x_bar[i], grad[i], flux, scalars))
    return total


@compile_kernel
def run_proximal_step(
    x: Image, x_bar: Image, grad: Image, buffer: Image, packed: Image, p_x: Image, p_y: Image
) -> tuple[float, float]:
    """Ascend on the dual of the bounded TV prox, then step in x."""
    scalars, (height, width), total = pixel.unpack_scalars(packed), x.shape, (0.0, 0.0)
    for remaining in range(int(scalars.inner_steps), 0, -1):
        for k in range(height + 1):  # predict x in row k, then update the dual of row k − 1
            i, x_next, below = k - 1, buffer[k % 2], buffer[1 - k % 2]
            if k < height:
                flux = p_x[k + 1], p_y[k], p_y[k + 1]
                _predict_row(below, x_bar[k], grad[k], flux, scalars)
            if k > 0:
                rows = _pad_rows(x_next, below if k < height else x_next, width)
                flux = p_x[k], p_y[i], p_y[k]
                _step_dual(rows, width, flux, scalars, False)
                if remaining == 1:
                    total = _add_norms(total, _update_row(x[i], x_bar[i], grad[i], flux, scalars))
    return total


@compile_kernel
def run_primal_dual_step(
    x: Image,
    x_bar: Image,
    grad: Image,
    buffer: Image,
    packed: Image,
    p_x: Image,
    p_y: Image,
    data_dual: Image,
) -> tuple[float, float]:
    """One Chambolle-Pock step, over-relaxed by `momentum`."""
    scalars, (height, width), total = pixel.unpack_scalars(packed), x.shape, (0.0, 0.0)
    for i in range(height):
        flux = p_x[i + 1], p_y[i], p_y[i + 1]
        _step_dual(_get_rows(x_bar, i, width), width, flux, scalars, True)
        norms = _update_primal_row(x[i], x_bar[i], grad[i], flux, data_dual[i + 1], scalars)
        total = _add_norms(total, norms)
    return total


@compile_kernel
def run_sparse_step(
    x: Image, x_bar: Image, grad: Image, buffer: Image, packed: Image
) -> tuple[float, float]:
    """A gradient step on the data term plus weight · Σ x, which is an ℓ1 norm above `lower`."""
    scalars, (height, width), total = pixel.unpack_scalars(packed), x.shape, (0.0, 0.0)
    for i in range(height):
        x_row, x_bar_row, grad_row = x[i], x_bar[i], grad[i]
        norms: Pair = Real(0), Real(0)
        for j in range(width):
            old = x_row[j]
            new = pixel.step_primal(x_bar_row[j], grad_row[j], scalars.weight, scalars)
            x_row[j], x_bar_row[j] = pixel.extrapolate_iterate(new, old, scalars)
            norms = pixel.accumulate_norms(norms, new, old)
        total = _add_norms(total, norms)
    return total
