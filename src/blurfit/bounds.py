"""Concentration bounds on the hold-out score, for independent, symmetric noise."""

import math


def variance(
    held_out: float, noise_sd: float, *, risk: float = 0.0, kurtosis: float = 3.0
) -> float:
    """Return the variance of the hold-out score.

    Parameters
    ----------
    held_out : float
        The number of held-out pixels V.
    noise_sd : float
        The noise's standard deviation σ.
    risk : float
        The predictive risk on the held-out pixels, the paper's mean d².
    kurtosis : float
        M₄/σ⁴: 3 for Gaussian noise, 6 for Laplace and 1.8 for uniform.

    Returns
    -------
    float
        (M₄ − σ⁴ + 4σ² risk) / V.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", Lemma 3.2.

    Examples
    --------
    >>> f"{variance(0.05 * 4000 * 6000, 0.01) ** 0.5:.2e}"
    '1.29e-07'
    """
    if held_out <= 0 or noise_sd < 0 or risk < 0 or kurtosis < 1:
        raise ValueError(
            "variance requires held_out > 0, noise_sd ≥ 0, risk ≥ 0 and kurtosis ≥ 1; "
            f"got {held_out=}, {noise_sd=}, {risk=}, {kurtosis=}"
        )
    return ((kurtosis - 1) * noise_sd**4 + 4 * noise_sd**2 * risk) / held_out


def chebyshev_band(score_variance: float, delta: float) -> float:
    """Return the band that one score exceeds with probability at most `delta`.

    Parameters
    ----------
    score_variance : float
        The result of `variance`.
    delta : float
        The permitted probability of exceeding the band.

    Returns
    -------
    float
        The half-width ε.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", equation 23.

    Examples
    --------
    >>> chebyshev_band(1.0, 0.25)
    2.0
    """
    return bonferroni_band(score_variance, delta, 1)


def bonferroni_band(score_variance: float, delta: float, candidates: int) -> float:
    """Return the band that holds for all candidates on one mask simultaneously.

    Parameters
    ----------
    score_variance : float
        The result of `variance`.
    delta : float
        The permitted probability of exceeding the band.
    candidates : int
        The number of candidates scored on one mask.

    Returns
    -------
    float
        The half-width ε.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", equation 25.

    Examples
    --------
    >>> bonferroni_band(1.0, 0.25, 9)
    6.0
    """
    if not 0 < delta < 1 or candidates < 1:
        raise ValueError(f"expected 0 < delta < 1 and candidates ≥ 1; got {delta=}, {candidates=}")
    return math.sqrt(candidates * score_variance / delta)


def required_pixels(
    epsilon: float,
    delta: float,
    candidates: int = 1,
    *,
    noise_sd: float,
    risk: float = 0.0,
    kurtosis: float = 3.0,
) -> int:
    """Return the number of pixels to hold out for a band of ±`epsilon`.

    Parameters
    ----------
    epsilon : float
        The band's half-width ε.
    delta : float
        The permitted probability of exceeding the band.
    candidates : int
        The number of candidates scored on one mask.
    noise_sd : float
        The noise's standard deviation σ.
    risk : float
        The predictive risk on the held-out pixels, the paper's mean d².
    kurtosis : float
        M₄/σ⁴: 3 for Gaussian noise, 6 for Laplace and 1.8 for uniform.

    Returns
    -------
    int
        The smallest sufficient count.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", equations 24 and 26.

    Examples
    --------
    >>> required_pixels(1e-5, 0.05, 10, noise_sd=0.01)
    40000
    """
    if epsilon <= 0:
        raise ValueError(f"epsilon must be positive; got {epsilon}")
    one_pixel = variance(1, noise_sd, risk=risk, kurtosis=kurtosis)
    pixels = (bonferroni_band(one_pixel, delta, candidates) / epsilon) ** 2
    return max(1, math.ceil(round(pixels, 6)))


def required_holdout_fraction(
    shape: tuple[int, ...], epsilon: float, delta: float, candidates: int = 1, **noise: float
) -> float:
    """Return `required_pixels` as a fraction of an image.

    Parameters
    ----------
    shape : tuple of int
        The image's shape.
    epsilon : float
        The band's half-width ε.
    delta : float
        The permitted probability of exceeding the band.
    candidates : int
        The number of candidates scored on one mask.
    **noise
        The keywords of `required_pixels`.

    Returns
    -------
    float
        The fraction to hold out.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery", equations 24 and 26.

    Examples
    --------
    >>> required_holdout_fraction((400, 400), 1e-5, 0.05, 10, noise_sd=0.01)
    0.25
    """
    pixel_count = required_pixels(epsilon, delta, candidates, **noise)
    if pixel_count >= math.prod(shape):
        raise ValueError(f"{epsilon=} needs {pixel_count:,} pixels, more than the image has")
    return pixel_count / math.prod(shape)
