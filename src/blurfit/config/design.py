"""Sampled designs for global sensitivity analysis, by SALib."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from blurfit.config.composition import Settings
from blurfit.config.definition import Design
from blurfit.config.keys import SettingError
from blurfit.config.signatures import require_distinct, validate_arguments
from blurfit.search import Range


def parse_design(content: Any) -> Design:
    try:
        return msgspec.convert(content, Design)
    except msgspec.ValidationError as error:
        raise SettingError(f"design: {error}") from None


def sample_design(design: Design, needs_integer: Callable[[str, Any], bool]) -> list[Settings]:
    """Return each point's settings, in the order that SALib's analysis expects."""
    scales = [_build_scale(key, value, needs_integer) for key, value in design.factors.items()]
    return [
        {key: scale(x) for key, scale, x in zip(design.factors, scales, point, strict=True)}
        for point in _sample_unit_cube(design).tolist()
    ]


def _sample_unit_cube(design: Design) -> np.ndarray:
    from SALib.sample import latin, morris, sobol  # slow to import

    count, seed = len(design.factors), design.seed + 1  # SALib takes a seed of 0 for none
    problem = {"num_vars": count, "names": list(design.factors), "bounds": [[0.0, 1.0]] * count}
    if design.method == "sobol":
        with warnings.catch_warnings(action="ignore"):  # that a power of two is more uniform
            return np.asarray(
                sobol.sample(problem, design.samples, calc_second_order=False, seed=seed)
            )
    sampler = morris if design.method == "morris" else latin
    return np.asarray(sampler.sample(problem, design.samples, seed=seed))


def _build_scale(
    key: str, factor: Any, needs_integer: Callable[[str, Any], bool]
) -> Callable[[float], Any]:
    """Return the map from the unit interval to a factor's values."""
    if isinstance(factor, list):
        require_distinct(f"design: {key}", factor)
        return lambda x: factor[min(int(x * len(factor)), len(factor) - 1)]
    if not isinstance(factor, dict):
        raise SettingError(f"design: {key} needs a list, or low and high; got {factor!r}")
    limits = validate_arguments(f"design: {key}", "blurfit.search.Range", factor)
    try:
        span = Range(**limits)
    except ValueError as error:
        raise SettingError(f"design: {key}: {error}") from None
    if not (span.integer or needs_integer(key, factor["low"])):
        return span.to_value
    bins = Range(
        span.low, span.high + 1, log=span.log
    )  # so that the ends are as likely as the rest
    return lambda x: min(math.floor(bins.to_value(x)), int(span.high))
