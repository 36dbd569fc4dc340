"""Coordinate descent on the hold-out deviance, where each trial costs a 3-D solve."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.criteria.cross_validation import compute_deviance, holdout
from blurfit.criteria.score import Score
from blurfit.estimation.families import get_family_name
from blurfit.search.space import Parameters, Range
from blurfit.selection import Family, Row, build_blur, extract_prefixed_parameters, format_trial_key
from blurfit.solvers.fit import Solver

MODEL_ERROR = 0.3  # an estimate's sd that more voxels do not reduce, in steps of its search


class Optimum(NamedTuple):
    value: Any
    interval: tuple[float, float] | None = None  # 90%
    is_at_edge: bool = False


class Trials:
    """Each candidate's deviance at each held-out voxel. One mask serves all, so they are paired."""

    def __init__(
        self, y: Image, kept: Mask, solver: Solver, pool: Executor, on_trial: Callable[[], object]
    ) -> None:
        self.rows: list[Row] = []
        self._y, self._pool, self._on_trial = y, pool, on_trial
        self._score: Any = holdout(y, kept, solver, fill="nearest")
        self._deviances: dict[tuple[Family, str], Image] = {}

    def evaluate_candidates(
        self, family: Family, candidates: Sequence[Parameters], stage: str
    ) -> list[Image]:
        def run_trial(parameters: Parameters) -> tuple[Image, Row]:
            start_time, weights = (
                time.perf_counter(),
                extract_prefixed_parameters("solver", parameters),
            )
            score: Score = self._score(build_blur(family, parameters).to_volume(), **weights)[0]
            assert score.fit and score.prediction is not None
            expected = np.maximum(score.prediction[score.scored], 1e-6, dtype=np.float64)
            deviances = compute_deviance(self._y[score.scored], expected)
            row = {
                "stage": stage,
                "psf_family": get_family_name(family),
                **parameters,
                "score": deviances.mean(),
            }
            row["occupancy"] = _measure_occupancy(score.fit.image)
            return deviances, row | {"seconds": time.perf_counter() - start_time}

        keys = [(family, format_trial_key(candidate)) for candidate in candidates]
        new = {k: c for k, c in zip(keys, candidates, strict=True) if k not in self._deviances}
        for key, (deviances, row) in zip(new, self._pool.map(run_trial, new.values()), strict=True):
            self._deviances[key] = deviances
            self.rows.append(row)
            self._on_trial()
        return [self._deviances[key] for key in keys]

    def minimise_along(
        self, family: Family, start: Parameters, name: str, span: Range | Sequence[Any], stage: str
    ) -> Optimum:
        """Return the best value of one parameter: step downhill, then take a parabola's vertex."""
        if not isinstance(span, Range):
            results = self.evaluate_candidates(family, [start | {name: v} for v in span], stage)
            return Optimum(span[int(np.argmin([deviances.sum() for deviances in results]))])
        step = min(span.step, 0.5)
        position = min(max(span.to_position(start[name]), step), 1 - step)
        for _ in range(span.points + 1):
            values = [span.to_value(position + offset) for offset in (-step, 0, step)]
            candidates = [start | {name: value} for value in values]
            below, middle, above = self.evaluate_candidates(family, candidates, stage)
            direction, lower = (-1, below) if below.sum() < above.sum() else (1, above)
            if compute_z_score(middle, lower) < 1:
                break
            following = min(max(position + direction * step, step), 1 - step)
            if math.isclose(following, position):
                return Optimum(values[1 + direction], None, True)
            position = following
        curvature, slopes = (below - 2 * middle + above).sum(), (above - below) / 2
        if curvature <= 0:
            return Optimum(values[1], (span.low, span.high))
        vertex = position - step * np.clip(slopes.sum() / curvature, -1, 1)
        sd = step * np.hypot(np.linalg.norm(slopes) / curvature, MODEL_ERROR)
        low, value, high = (span.to_value(vertex + z * sd) for z in (-1.645, 0, 1.645))
        return Optimum(value, (low, high))


def compute_z_score(deviances: Image, challenger: Image) -> float:
    """Return how many standard errors lower the challenger's mean deviance is."""
    differences = deviances - challenger
    return float(differences.sum() / (differences.std() * differences.size**0.5 or 1))


def _measure_occupancy(image: Image) -> float:
    """Return the participation ratio: the fraction of voxels that would hold the light evenly."""
    light = image.astype(np.float64) - image.min()
    return float(light.mean() ** 2 / (np.mean(light**2) or 1))
