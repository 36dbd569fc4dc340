"""Free-form kernels, such as camera shake, from one image.

The model is y = k * x + n, with sparse gradients of x, white noise n, and a sparse, non-negative k.

    pyramid           the coarse-to-fine schedule, crops and entry points
    message_passing   one scale: alternates the estimates of x and k
    likelihood        the Gaussian model in which x is integrated out
    edge_denoiser     the prior on x
    kernel_update     the prior on k, and its constrained Newton step
    support           the window that holds k
    fourier           transforms between small windows and full spectra
"""

from blurfit.estimation.freeform.pyramid import (
    estimate_coarse_kernel,
    estimate_kernel,
    refine_kernel,
)

__all__ = ["estimate_coarse_kernel", "estimate_kernel", "refine_kernel"]
