"""The table of `study=microscopy`. Its function's docstring is its caption."""

import pandas as pd

from blurfit.analysis.intervals import estimate_mean
from blurfit.pipeline.results import Results


def tabulate_microscopy(results: Results) -> pd.DataFrame:
    """PSNR above accelerated Richardson-Lucy with the true PSF, stopped at its best iteration, and
    the blind estimate's error in numerical aperture: means ± 95% confidence intervals over
    specimens. Coverage is the fraction of 90% intervals that hold the true aperture."""
    rows = results.estimates.set_index(["image", "noise_peak"]).sort_index(level=1)
    baseline, known, blind = (
        rows[rows["method"] == m] for m in ("richardson_lucy", "known_psf", "blind")
    )
    truth = blind["blur_numerical_aperture"]
    low, high = (blind[f"psf_numerical_aperture_{end}"] for end in ("low", "high"))
    outcomes = pd.DataFrame(
        {
            "known_psf_gain": known["psnr"] - baseline["psnr"],
            "blind_gain": blind["psnr"] - baseline["psnr"],
            "aperture_error": 100 * (blind["psf_numerical_aperture"] / truth - 1).abs(),
            "interval_coverage": truth.between(low, high).astype(float),
        }
    ).reset_index()
    kinds, peaks = (
        outcomes["image"].str.partition("_")[0],
        outcomes["noise_peak"].map("{:g} photons".format),
    )
    table = []
    for name, group in [
        *outcomes.groupby(kinds),
        *outcomes.groupby(peaks, sort=False),
        ("all", outcomes),
    ]:
        means, row = group.groupby("image").mean(), {"volumes": name}
        for column in "known_psf_gain", "blind_gain", "aperture_error":
            row |= estimate_mean(means[column]).to_columns(column)
        worst, coverage = group["aperture_error"].max(), group["interval_coverage"].mean()
        table.append(row | {"worst_aperture_error": worst, "interval_coverage": coverage})
    return pd.DataFrame(table)
