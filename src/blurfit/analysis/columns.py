"""What each column of the tables means: its label, unit, precision and better direction."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

REPETITION_AXES = ("image", "replicate", "seed")
METHOD_AXES = ("method", "criterion", "solver", "restorer", "search", "psf")  # and their keywords


class Column(NamedTuple):
    label: str
    decimals: int | None = None
    direction: int = 0  # 1 if higher is better, −1 if lower is


COLUMNS = {
    "psnr": Column("PSNR (dB)", 2, 1),
    "input_psnr": Column("Input PSNR (dB)", 2),
    "ssim": Column("SSIM", 3, 1),
    "error_ratio": Column("Error ratio", 2, -1),
    "kernel_similarity": Column("Kernel similarity", 3, 1),
    "db_lost": Column("Loss to oracle (dB)", 2, -1),
    "regret": Column("Regret (dB)", 2, -1),
    "psnr_gain": Column("Gain (dB)", 2, 1),
    "worst_psnr_gain": Column("Worst gain (dB)", 2, 1),
    "known_psf_gain": Column("Gain, given the PSF (dB)", 2),
    "blind_gain": Column("Gain, blind (dB)", 2),
    "aperture_error": Column("Aperture error (%)", 1),
    "worst_aperture_error": Column("Worst (%)", 1),
    "width": Column("Width (px)", 2),
    "width_error": Column("Relative width error", 3),
    "abs_width_error": Column("Width error (%)", 1, -1),
    "width_error_median": Column("Median width error (%)", 1, -1),
    "width_error_p90": Column("90th percentile (%)", 1, -1),
    "interval_coverage": Column("Interval coverage", 2),
    "harm_rate": Column("Harm rate", 3, -1),
    "db_below_true_kernel": Column("Loss to the true kernel (dB)", 2, -1),
    "case_count": Column("Cases"),
    "right_family": Column("Right family", 2, 1),
    "seconds": Column("Time (s)", 2, -1),
    "image_count": Column("Images"),
    "sample_count": Column("Samples"),
    "mean_difference": Column("Difference"),
    "p_value": Column("p"),
    "p_value_uncorrected": Column("Uncorrected p"),
    "win_rate": Column("Win rate", 2),
    "first_order": Column("First order", 2),
    "total_order": Column("Total order", 2),
    "mu_star": Column("Mean absolute effect μ*"),
    "sigma": Column("Effect sd"),
    "variance_fraction": Column("Fraction of variance", 3),
    "holdout_fraction": Column("Held-out fraction"),
    "predictive_risk": Column("True predictive risk"),
    "image_mse": Column("Image MSE"),
    "width_by_image_mse": Column("Width by image MSE"),
    "psf_sigma": Column("PSF width σ (px)"),
    "psf_radius": Column("Radius (px)"),
    "psf_alpha": Column("Moffat α (px)"),
    "psf_length": Column("Length (px)"),
    "psf_side": Column("Side (px)"),
    "psf_angle": Column("Angle (degrees)"),
    "psf_choice": Column("Family searched"),
    "blur": Column("True family"),
    "blur_sigma": Column("True width σ (px)"),
    "solver_lam": Column("Regularisation λ"),
    "solver_nu": Column("Exponent ν"),
    "size": Column("Image size (px)"),
    "criterion_masks": Column("Masks"),
}


def describe_column(name: str) -> Column:
    """Return the description of a column or setting. An unknown one is labelled by its name."""
    key = name.replace(".", "_").replace("criterion_holdout", "holdout")
    label = key[:1].upper() + key[1:].replace("_", " ") if key.isidentifier() else name
    return COLUMNS.get(key, Column(label))


def get_label(name: str) -> str:
    return describe_column(name).label


def is_method_axis(name: str) -> bool:
    """Return whether a swept column changes the method, rather than the degraded image."""
    return name.partition("_")[0] in METHOD_AXES


def list_present_columns(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Return those of `names` that have a value in `table`, without duplicates."""
    return [name for name in dict.fromkeys(names) if name in table and table[name].notna().any()]
