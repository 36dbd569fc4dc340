"""Reporting what an estimate left out: invalid pixels, and values beyond a search range."""

from collections.abc import Mapping
from dataclasses import replace

from blurfit.deconvolution.result import Restoration


def report_exclusions(
    result: Restoration, counts: Mapping[str, int], total: int, unit: str
) -> Restoration:
    """Return the result with `masked` and its warnings, from the `counts` of each kind of pixel."""
    masked = {kind: count / total for kind, count in counts.items()}
    warnings = [
        f"Left out of the fit as {kind}: {count:,} {unit} ({100 * masked[kind]:.2g}%)."
        for kind, count in counts.items()
        if count and (result.recipe.solver or kind == "missing")
    ]
    warnings += [
        f"{name} is at the end of its search range, so it is only a bound."
        for name in result.at_edge
    ]
    return replace(result, masked=masked, warnings=result.warnings + warnings)
