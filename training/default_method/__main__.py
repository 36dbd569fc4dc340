"""python -m training.default_method CACHE_DIRECTORY [ROOT]: write `model.npz`.

The photographs' packages are installed under ROOT. Delete the cache after changing a proposer or
a measurement; a new batch of cases reuses it.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from blurfit.estimation.model import MODEL_FILE
from training.default_method.calibration import fit_weight, fit_width
from training.default_method.cases import get_index, list_case_names
from training.default_method.choice import fit_choice, fit_risk_limit, select_final_views
from training.default_method.stages import Stages

MAX_FITTED_RISK = 0.08  # above the limit, which is fitted last
WEIGHT_PERIOD = 4  # λ needs fewer cases than the choice, and each costs more


def fit_model(stages: Stages, names: list[str]) -> dict[str, Any]:
    views = stages.collect_views(names)
    model, predictions = fit_choice(views)

    # The later stages are fitted on the candidates that the method would apply.
    final = set(select_final_views(views))
    applied = [
        (view, prediction)
        for index, (view, prediction) in enumerate(zip(views, predictions, strict=True))
        if index in final or view.outcomes[0].is_named_only
        if prediction.risk < MAX_FITTED_RISK
    ]
    widths = stages.map_cases("Widths", stages.get_width_example, applied)
    model |= fit_width([example for example in widths if example])
    photographs = [
        (view, prediction)
        for view, prediction in applied
        if view.labels["true_family"] != "none" and not view.outcomes[0].features["has_points"]
        if get_index(view.name) % WEIGHT_PERIOD == 0 or "shake" in view.name
    ]
    groups = stages.map_cases(
        "Regularisation", partial(stages.get_weight_examples, model), photographs
    )
    model |= fit_weight([example for examples in groups for example in examples])
    measure_gain = partial(stages.measure_final_gain, model)
    return model | {"max_risk": fit_risk_limit(views, predictions, measure_gain)}


if __name__ == "__main__":
    stages = Stages(Path(sys.argv[1]), Path(*sys.argv[2:3] or "/"))
    np.savez(MODEL_FILE, **fit_model(stages, list_case_names()))
