"""The prior on the sharp image: its gradients are small except at edges.

Each component q of the gradient, with error variance τ, is shrunk to f(q) = q t² / (1 + t²), where

    t = (q² + c (½ q∥² + q⊥²)) / (θ τ),

q∥ is the mean of its two neighbours along the edge, and q⊥ is the mean of the four nearest values
of the other component. This stencil is symmetric under flips and transposition.

The result is the extrinsic estimate r = (f(q) − α q) / (1 − α), with α the mean of ∂f/∂q. Removing
α q (the Onsager term) decorrelates r from the error in q, so the kernel is not fitted to that.
"""

import numpy as np

from blurfit.arrays import Image
from blurfit.operators._numba import compile_kernel

EDGE_THRESHOLD = 2.4  # θ
ONSAGER_FRACTION = 0.95  # of α; also the largest α, which keeps 1 − α away from zero


def denoise_gradients(
    gradients: Image, error_variance: float, neighbour_weight: float, pixel_weights: Image
) -> Image:
    """Return r for the stacked vertical and horizontal `gradients`.

    `error_variance` is τ and `neighbour_weight` is c. α is averaged with `pixel_weights`, which
    sum to one.
    """
    width = gradients.shape[-1]
    vertical, horizontal = gradients.reshape(2, -1)
    gains = np.zeros_like(gradients)
    settings = np.float32(1 / (EDGE_THRESHOLD * error_variance)), np.float32(neighbour_weight)
    shared = pixel_weights.ravel(), *settings
    vertical_mean = _compute_gains(vertical, horizontal, 1, width, *shared, gains[0].ravel())
    horizontal_mean = _compute_gains(horizontal, vertical, width, 1, *shared, gains[1].ravel())
    divergence = ONSAGER_FRACTION * min((vertical_mean + horizontal_mean) / 2, ONSAGER_FRACTION)
    gains -= divergence
    gains *= gradients
    gains *= 1 / (1 - divergence)
    return gains


@compile_kernel
def _compute_gains(
    component: Image,
    other: Image,
    parallel_stride: int,
    normal_stride: int,
    pixel_weights: Image,
    scale: np.float32,
    neighbour_weight: np.float32,
    out: Image,
) -> float:
    """Write f(q) / q for one flattened component, and return the weighted sum of ∂f/∂q.

    Neighbours wrap from the end of one row to the next, but only within the hidden margin.
    """
    one, two = np.float32(1), np.float32(2)
    start = parallel_stride
    centre, after = component[start:], component[2 * start :]
    near, far = other[start:], other[start + normal_stride :]
    far_before, gains, weights = other[normal_stride:], out[start:], pixel_weights[start:]
    divergence = np.float32(0)
    for i in range(min(len(after), len(far))):
        parallel = (component[i] + after[i]) / two
        normal = (other[i] + near[i] + far_before[i] + far[i]) / (two * two)
        energy = centre[i] * centre[i] * scale
        t = energy + (parallel * parallel / two + normal * normal) * neighbour_weight * scale
        loss = one / (one + t * t)
        gains[i] = one - loss
        divergence += weights[i] * (one - loss + t * energy * (two * loss) * (two * loss))
    return float(divergence)
