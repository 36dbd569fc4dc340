"""The stages of fitting. Each case's results are cached, so an interrupted run resumes."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from blurfit import psf
from blurfit.estimation import proposers
from blurfit.estimation.calibration import calibrate_width, pool_widths, refine_candidate
from blurfit.estimation.choice import Prediction
from blurfit.estimation.default_method import calibrate_estimate
from blurfit.estimation.estimate import UnidentifiableError
from blurfit.estimation.measurements import Measured
from blurfit.estimation.model import Model
from training.default_method.calibration import (
    WeightExample,
    WidthExample,
    describe_weight,
    describe_width,
)
from training.default_method.cases import generate_training_case, get_index
from training.default_method.choice import View, fit_choice, iter_views
from training.default_method.outcomes import add_freeform, measure_gain, propose_candidates

GIVEN_KERNEL_PERIOD = 6  # one case in this many also has its λ fitted for the true kernel


class Stages:
    def __init__(self, directory: Path, root: Path) -> None:
        self.directory, self.root = directory, root
        directory.mkdir(parents=True, exist_ok=True)

    def map_cases[T](
        self, label: str, function: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
    ) -> list[T]:
        """Return `function(*item)` for each item, computed on every core."""
        results = _get_pool().map(function, *zip(*arguments, strict=True), chunksize=4)
        return list(tqdm(results, label, len(arguments), mininterval=10))

    def collect_views(self, names: Iterable[str]) -> list[View]:
        """Return the parametric views, then the free-form ones that a fit to those asks for."""
        views = list(self.iter_parametric_views(names))
        model, predictions = fit_choice(views)
        inconclusive = [
            view
            for view, prediction in zip(views, predictions, strict=True)
            if view.stage == "parametric" and prediction.needs_freeform(model)
        ]
        return [*views, *self.iter_freeform_views(inconclusive)]

    def iter_parametric_views(self, names: Iterable[str]) -> Iterator[View]:
        arguments = [(name,) for name in names]
        entries = self.map_cases("Parametric candidates", self._get_parametric_entry, arguments)
        for (name,), entry in zip(arguments, entries, strict=True):
            yield from iter_views(name, *entry) if entry else ()

    def iter_freeform_views(self, views: Sequence[View]) -> Iterator[View]:
        arguments = [(view,) for view in views]
        entries = self.map_cases("Free-form candidates", self._get_freeform_entry, arguments)
        for view, outcomes in zip(views, entries, strict=True):
            yield view._replace(outcomes=outcomes, stage="freeform")

    def _get_parametric_entry(self, name: str) -> Any:
        def compute_outcomes() -> Any:
            case = generate_training_case(name, self.root)
            try:
                fitter, candidates, outcomes = propose_candidates(case)
            except UnidentifiableError:  # such as a crop that is all saturated
                return None
            self._write_entry(f"{name}.parametric-state", (case, fitter, candidates))
            return case.labels | {"true_spread": psf.spread(case.kernel)}, outcomes

        return self._load_or_compute(f"{name}.parametric", compute_outcomes)

    def _get_freeform_entry(self, view: View) -> Any:
        def compute_outcomes() -> Any:
            case, fitter, candidates = self._read_entry(f"{view.name}.parametric-state")
            candidates, outcomes = add_freeform(case, fitter, candidates, view.outcomes)
            self._write_entry(f"{view.name}.freeform-state", (case, fitter, candidates))
            return outcomes

        return self._load_or_compute(f"{view.name}.freeform", compute_outcomes)

    def get_width_example(self, view: View, prediction: Prediction) -> WidthExample | None:
        def compute_examples() -> WidthExample | None:
            case, chosen = self._read_choice(view, prediction)
            return describe_width(view.name, case, refine_candidate(chosen))

        return self._load_or_compute(f"{_format_key(view, prediction)}.width", compute_examples)

    def get_weight_examples(
        self, model: Model, view: View, prediction: Prediction
    ) -> list[WeightExample]:
        def compute_examples() -> list[WeightExample]:
            case, chosen = self._read_choice(view, prediction)
            candidate, error = calibrate_width(model, refine_candidate(chosen))
            examples = [describe_weight(view.name, case, candidate, error.below)]
            is_sampled = get_index(view.name) % GIVEN_KERNEL_PERIOD == 0
            if is_sampled and not candidate.fitter.frame.white_level:
                family = case.kernel.copy
                (given,) = proposers.propose_within_space(candidate.fitter, family, {}, False)
                examples.append(describe_weight(view.name, case, given, 0))
            return examples

        return self._load_or_compute(f"{_format_key(view, prediction)}.weight", compute_examples)

    def measure_final_gain(self, model: Model, view: View, prediction: Prediction) -> float:
        case, chosen = self._read_choice(view, prediction)
        return measure_gain(case, calibrate_estimate(model, chosen, None, {}).recipe)

    def _read_choice(self, view: View, prediction: Prediction) -> tuple[Any, Measured]:
        """Return the case, and the candidate that the method would calibrate."""
        stage = view.stage.replace("named", "parametric")
        case, _, candidates = self._read_entry(f"{view.name}.{stage}-state")
        by_identity = {(c.spread, bool(c.fitter.frame.white_level)): c for c in candidates}
        measured = [
            Measured(
                by_identity[outcome.spread, bool(outcome.features["is_linear"])], outcome.features
            )
            for outcome in view.outcomes
        ]
        return case, pool_widths(measured[prediction.best_index], measured, prediction.preference)

    def _load_or_compute[T](self, key: str, compute: Callable[[], T]) -> T:
        if not (self.directory / key).exists():
            self._write_entry(key, compute())
        return self._read_entry(key)

    def _read_entry(self, key: str) -> Any:
        return pickle.loads((self.directory / key).read_bytes())

    def _write_entry(self, key: str, value: object) -> None:
        (partial_path := self.directory / f"{key}.partial").write_bytes(pickle.dumps(value))
        partial_path.rename(self.directory / key)


@cache
def _get_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,))


def _format_key(view: View, prediction: Prediction) -> str:
    outcome = view.outcomes[prediction.best_index]
    return f"{view.name}.{outcome.family}-{outcome.spread:.6f}-{outcome.features['is_linear']:g}"
