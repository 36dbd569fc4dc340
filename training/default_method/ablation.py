"""python -m training.default_method.ablation CACHE_DIRECTORY [ROOT]: what each measurement adds.

Each row refits the choice without one group of measurements, and scores it out of fold.
"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from training.default_method.cases import list_case_names
from training.default_method.choice import (
    HARMFUL_GAIN,
    MIN_GAIN,
    View,
    fit_choice,
    select_final_views,
)
from training.default_method.stages import Stages

SCORED_HARM_RATE = 0.015  # of all cases, which are harder than the typical ones
GROUPS = {
    "nothing": "^$",
    "the spectral fit": (
        "margin|lead|misfit|slope|noise_|contrast|signal|sigma|spectral|cepstral|zero"
    ),
    "the edges": "(nearest|narrowest)_|steepness",
    "the trial restoration": "holdout|residual|sparsity|variation|overshoot|change",
    "the kernel's shape": "fragment|_mass|asymmetry|instability",
}


def measure_mean_gain(views: Sequence[View], excluded: str) -> float:
    """Return the mean dB gained at the risk limit that harms SCORED_HARM_RATE of the cases."""
    _, predictions = fit_choice(views, lambda name: not re.search(excluded, name))
    final = sorted(select_final_views(views), key=lambda index: predictions[index].risk)
    gains = np.array([views[i].outcomes[predictions[i].best_index].gain for i in final])
    gains[[views[index].labels["true_family"] == "none" for index in final]] = MIN_GAIN
    is_applied = np.cumsum(gains < HARMFUL_GAIN) <= SCORED_HARM_RATE * len(final)
    return float((gains.clip(MIN_GAIN) * is_applied).mean())


if __name__ == "__main__":
    stages = Stages(Path(sys.argv[1]), Path(*sys.argv[2:3] or "/"))
    views = stages.collect_views(list_case_names())
    for group, pattern in GROUPS.items():
        print(f"Without {group}: {measure_mean_gain(views, pattern):.2f} dB", flush=True)
