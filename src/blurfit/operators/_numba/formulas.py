"""Each solver's arithmetic for one pixel, as scalar functions that loops call."""

import math
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.operators._numba import compile_inline

Real = np.float32
Scalar = Real | float
Pair = tuple[Scalar, Scalar]
TINY = Real(1e-30)


class Scalars(NamedTuple):
    """The scalars of one iteration, packed as a float32 array so that Numba sees one signature."""

    momentum: Scalar
    step: Scalar
    weight: Scalar
    isotropic: Scalar = 0
    delta: Scalar = 0  # smoothed TV
    split_momentum: Scalar = 0  # GAPG
    dual_step: Scalar = 0  # primal-dual and proximal
    data_dual_step: Scalar = 0  # primal-dual
    inner_steps: Scalar = 0  # proximal
    lower: Scalar = -math.inf
    upper: Scalar = math.inf


@compile_inline
def unpack_scalars(r: Image) -> Scalars:
    return Scalars(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9], r[10])


@compile_inline
def _clip_value(value: Scalar, low: Scalar, high: Scalar) -> Scalar:
    value = value if value > low else low
    return value if value < high else high


@compile_inline
def project_dual(dx: Scalar, dy: Scalar, radius: Scalar, isotropic: bool) -> Pair:
    """Return the projection on to a disc or a square; soft thresholding is its residual."""
    if isotropic:
        scale = radius / math.sqrt(dx * dx + dy * dy + TINY)
        scale = scale if scale < Real(1) else Real(1)
        return dx * scale, dy * scale
    return _clip_value(dx, -radius, radius), _clip_value(dy, -radius, radius)


@compile_inline
def _add_momentum(new: Scalar, old: Scalar, momentum: Scalar) -> Scalar:
    return new + momentum * (new - old)


@compile_inline
def apply_adjoint_difference(left: Scalar, dx: Scalar, above: Scalar, dy: Scalar) -> Scalar:
    return left - dx + above - dy


@compile_inline
def step_primal(value: Scalar, gradient: Scalar, penalty: Scalar, scalars: Scalars) -> Scalar:
    """Return a projected step against the gradients of the data term and of the penalty."""
    return _clip_value(value - scalars.step * (gradient + penalty), scalars.lower, scalars.upper)


@compile_inline
def update_split(
    curvature: Scalar, projected: Scalar, last: Scalar, older: Scalar, scalars: Scalars
) -> tuple[Scalar, Scalar]:
    """Return GAPG's Dᵀ(Dx̃ − d̃) and Dᵀd⁺, from Dᵀ of Dx̃ and of its projection."""
    return curvature - _add_momentum(last, older, scalars.split_momentum), curvature - projected


@compile_inline
def compute_smoothed_flux(slopes: Pair, scalars: Scalars) -> Pair:
    (dx, dy), delta = slopes, scalars.delta
    scale = scalars.weight / math.sqrt(dx * dx + dy * dy + delta * delta)
    return dx * scale, dy * scale


@compile_inline
def step_dual(flux: Pair, slopes: Pair, scalars: Scalars, isotropic: bool) -> Pair:
    """Return a projected ascent step on the dual of total variation."""
    dx, dy = (flux[0] + scalars.dual_step * slopes[0], flux[1] + scalars.dual_step * slopes[1])
    return project_dual(dx, dy, scalars.weight, isotropic)


@compile_inline
def relax_flux(new: Pair, old: Pair, scalars: Scalars) -> Pair:
    momentum = scalars.momentum
    return _add_momentum(new[0], old[0], momentum), _add_momentum(new[1], old[1], momentum)


@compile_inline
def relax_data_dual(dual: Scalar, gradient: Scalar, scalars: Scalars) -> Scalar:
    """Return the next Kᵀq; the data term's dual q acts only through that product."""
    return dual + (Real(1) + scalars.momentum) * scalars.data_dual_step * (gradient - dual)


@compile_inline
def extrapolate_iterate(new: Scalar, old: Scalar, scalars: Scalars) -> tuple[Scalar, Scalar]:
    """Return the next x, and the point at which to take the next gradient."""
    return new, _add_momentum(new, old, scalars.momentum)


@compile_inline
def relax_iterate(new: Scalar, old: Scalar, scalars: Scalars) -> tuple[Scalar, Scalar]:
    return _add_momentum(new, old, scalars.momentum), _add_momentum(new, old, Real(1))


@compile_inline
def accumulate_norms(norms: Pair, new: Scalar, old: Scalar) -> Pair:
    """Add one pixel to ‖x⁺ − x‖² and ‖x‖²."""
    return norms[0] + (new - old) * (new - old), norms[1] + old * old
