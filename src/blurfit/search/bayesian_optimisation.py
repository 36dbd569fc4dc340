"""Bayesian optimisation, by Optuna."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from blurfit.quantities import Count
from blurfit.search.space import Evaluate, Range, Ranges, is_numeric


def bayesian(
    evaluate: Evaluate,
    ranges: Ranges,
    *,
    max_evaluations: Count = 40,
    initial_evaluations: Count = 10,
    seed: int | np.random.Generator = 0,
) -> None:
    """Run Optuna's multivariate tree-structured Parzen estimator, `TPESampler`.

    For many parameters, or a mixture of real, integer and categorical ones. The proposals depend
    only on `seed` and the scores, so a resumed or extended search repeats no solve.

    Parameters
    ----------
    evaluate : callable
        Maps a dict of parameters to its score.
    ranges : mapping
        A `Range` or a list of candidates for each parameter. A list of numbers is ordinal.
    max_evaluations : int
        The number of proposals.
    initial_evaluations : int
        How many of them are random.
    seed : int or Generator
        Of the proposals.

    Examples
    --------
    >>> scores, ranges = {}, {"x": Range(0, 1)}
    >>> bayesian(lambda p: scores.setdefault(p["x"], (p["x"] - 0.3) ** 2), ranges)
    >>> round(min(scores, key=scores.get), 1)
    0.3
    """
    import optuna  # slow to import

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # it logs every trial
    try:
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=initial_evaluations,
            multivariate=True,
            seed=int(np.random.default_rng(seed).integers(2**32)),
        )
        study = optuna.create_study(sampler=sampler)
        for _ in range(max_evaluations):
            trial = study.ask()
            candidate = {name: _suggest_value(trial, name, r) for name, r in ranges.items()}
            study.tell(trial, evaluate(candidate))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _suggest_value(trial: Any, name: str, candidates: Range | Sequence[Any]) -> Any:
    if isinstance(candidates, Range):
        if not candidates.integer:
            return candidates.to_value(trial.suggest_float(name, 0, 1))
        return trial.suggest_int(
            name, int(candidates.low), int(candidates.high), log=candidates.log
        )
    if is_numeric(candidates):
        return sorted(candidates)[trial.suggest_int(name, 0, len(candidates) - 1)]
    return candidates[trial.suggest_categorical(name, range(len(candidates)))]
