"""The settings of `blurfit restore`, as keywords of `blurfit.restore`."""

from pathlib import Path
from typing import Any

from blurfit.config.case import Case
from blurfit.config.composition import Catalogue, Sweep, parse_overrides
from blurfit.config.keys import RESTORE_KEYS, SettingError, require_known
from blurfit.config.resolver import Resolver

OPTICAL_SETTINGS = (
    "psf.numerical_aperture",
    "psf.wavelength",
    "psf.refractive_index",
    "psf.spherical_aberration",
)
PHOTON_SETTINGS = ("solver.background", "solver.axial_weight")


def compose_restore_options(overrides: list[str], config_dir: Path | None) -> dict[str, Any]:
    """Return the keywords, or raise a SettingError."""
    return resolve_restore_settings(overrides, config_dir)[1]


def resolve_restore_settings(
    overrides: list[str], config_dir: Path | None
) -> tuple[Case, dict[str, Any]]:
    """Return the resolved case and the keywords, or raise a SettingError."""
    given = parse_overrides(overrides)
    for key, value in given.items():
        require_known("setting", key.partition(".")[0], RESTORE_KEYS)
        if isinstance(value, Sweep):
            raise SettingError(f"{key}: restore takes one value, or [a,b] to search; `run` sweeps")
    if given.get("psf") == "truth":
        raise SettingError("psf=truth needs a known blur, so only a study can use it")
    defaults = {"criterion": "auto", "psf": "gaussian"}  # never a criterion's `psf: truth`
    if "psf.file" in given:
        defaults["psf"] = "measured"
    elif any(key.startswith(OPTICAL_SETTINGS) for key in given):
        defaults["psf"] = "widefield"
    elif given.get("criterion", "auto") == "auto" and not any(k.startswith("psf.") for k in given):
        defaults["psf"] = "auto"
    is_automatic = given.get("criterion", "auto") == "auto"
    if not is_automatic or any(key.startswith("solver.") for key in given):
        is_volume = (defaults | given)["psf"] in ("widefield", "confocal") or "voxel_size" in given
        if is_volume or given.get("dimensions") == 3 or given.keys() & PHOTON_SETTINGS:
            defaults["solver"] = "poisson"
        elif is_automatic:
            defaults["solver"] = "photograph"
    resolver = Resolver(Catalogue(config_dir))
    case, _ = resolver.resolve_case(defaults | given)
    resolver.require_used(given)
    # These import the numerical libraries, which a misspelt setting need not wait for.
    from blurfit.config.binding import build_restore_options, list_sources
    from blurfit.config.validation import validate_cases

    if list_sources(case):
        raise SettingError(f"only a study can take values from an experiment: {list_sources(case)}")
    if case.criterion.option == "oracle":
        raise SettingError("criterion=oracle needs the clean image, so only a study can use it")
    validate_cases([case])
    if case.solver and case.solver.option != "poisson" and "solver" not in given:
        from blurfit.io.images import read_measured_psf

        if any(read_measured_psf(file).ndim == 3 for file in case.psf.list_files()):
            return resolve_restore_settings([*overrides, "solver=poisson"], config_dir)
    return case, build_restore_options(case)
