"""The tables of `study=evaluation`. A function's docstring is its caption."""

import pandas as pd

from blurfit.analysis.evaluation import evaluate_cases, get_outcomes
from blurfit.pipeline.results import Results


def evaluate_by_blur(results: Results) -> pd.DataFrame:
    """The default method by true blur, with 95% confidence intervals over cases. A case is harmed
    if it loses over 0.5 dB. Width errors and the coverage of the 90% intervals count the cases
    whose family was right."""
    return evaluate_cases(results.estimates, "true_family")


def evaluate_by_scene(results: Results) -> pd.DataFrame:
    """The default method by kind of scene, with 95% confidence intervals over cases."""
    return evaluate_cases(results.estimates, "scene_kind")


def count_chosen_families(results: Results) -> pd.DataFrame:
    """The number of cases by true blur, and by the family applied or the reason for none."""
    outcomes = get_outcomes(results.estimates).rename(None)
    return (
        pd.crosstab(results.estimates["true_family"], outcomes)
        .rename_axis(columns=None)
        .reset_index()
    )
