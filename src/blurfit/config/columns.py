"""The table columns that hold settings and labels."""

from collections.abc import Iterable

from blurfit.config.case import CASE_KEYS

# The pipeline fills these itself, besides one for each setting.
RESULT_COLUMNS = frozenset(
    [
        "experiment",
        "search_id",
        "scene",
        "noise_seed",
        "psf_choice",
        "psf_family",
        "holdout_fraction",
        "design_point",
        "image_height",
        "image_width",
        "mask",
        "score",
        "standard_error",
        "predictive_risk",
        "image_mse",
        "iterations",
        "seconds",
        "error",
        "at_edge",
        "trials",
        "failed_trials",
        "search_seconds",
        "restore_seconds",
        "config",
        "width",
        "true_width",
        "width_error",
        "width_low",
        "width_high",
        "input_psnr",
        "psnr",
        "ssim",
        "db_lost",
        "regret",
        "error_ratio",
        "kernel_similarity",
        "estimated_noise_sd",
        "status",
        "stage",
        "scale",
        "panel",
        "pixels",
        "channels",
        "images",
    ]
)


def get_column_name(setting: str) -> str:
    special = {"criterion.holdout_fraction": "holdout_fraction", "psf": "psf_choice"}
    return special.get(setting, setting.replace(".", "_"))


def list_reserved_columns(keywords: Iterable[str]) -> set[str]:
    return {*RESULT_COLUMNS, *CASE_KEYS, *map(get_column_name, keywords)}


def get_label_column(name: str, reserved: set[str]) -> str:
    """Return the column of a named sweep group or a manifest's label, clear of `reserved`."""
    column = name.replace(".", "_")
    return f"{column}_label" if column in reserved else column
