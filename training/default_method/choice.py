"""Fitting the choice network and its thresholds."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from blurfit.estimation.choice import Prediction, compare_candidates
from training.default_method.cases import get_index, is_typical
from training.default_method.networks import FOLD_COUNT, Design, fit_ensemble
from training.default_method.outcomes import Outcome

HARMFUL_GAIN = -0.5  # dB
MIN_GAIN = -6  # dB; any larger loss is as bad
SAFE_GAIN = 0.3  # dB at the guessed λ; calibration does not turn this into harm
# Of the typical cases, out of fold. The whole ensemble errs less often than three of its members.
HARM_RATE = 0.007
MISSED_SHAKE_RATE = 0.015  # of the shaken cases, for which no free-form kernel is proposed
MAX_CERTAIN_RISK = 0.025  # above it, a free-form kernel is always proposed
FALSE_SHARP_RATE = 0.03  # of the cases reported as having no blur
MIN_EVIDENT_SPREAD = 1.2  # px; a soft photograph has as much blur
FAMILY_BONUS, ENCODING_BONUS = 0.6, 0.2  # dB: what a correct description of the blur is worth
TEMPERATURE = 0.2  # dB: gains this close are a tie


class View(NamedTuple):
    """The candidates of one case that the method compares at one time."""

    name: str
    labels: Mapping[str, Any]
    outcomes: Sequence[Outcome]
    stage: str  # "parametric", "freeform" or "named"


def iter_views(name: str, labels: Mapping[str, Any], outcomes: Sequence[Outcome]) -> Iterator[View]:
    """Yield the parametric candidates, and those of the true family or, if sharp, of any one."""
    yield View(name, labels, [o for o in outcomes if not o.is_named_only], "parametric")
    family = labels["true_family"].replace("varying", "disc")
    named = [o for o in outcomes if o.family == family]
    if family == "none" or zlib.crc32(name.encode()) % 7 == 0:
        family = outcomes[zlib.crc32(name.encode()) // 7 % len(outcomes)].family
        named = [o for o in outcomes if o.family == family]
    if named:
        yield View(name, labels, named, "named")


def get_fold(name: str) -> int:
    return get_index(name) % FOLD_COUNT


def fit_choice(
    views: Sequence[View], is_input: Callable[[str], bool] = bool
) -> tuple[dict[str, Any], list[Prediction]]:
    """Return the model's entries, and a prediction on each view by networks that did not see it."""
    groups = [
        compare_candidates([o.features for o in view.outcomes], view.stage == "named")
        for view in views
    ]
    design = Design(
        sorted(filter(is_input, groups[0][0])), (64, 32, 5), 2500, 1.5e-3, 0.3, members_per_fold=3
    )
    width, rows = max(map(len, groups)), [_build_targets(view) for view in views]
    targets = {
        key: np.array([np.pad(row[key], (0, width - len(row[key]))) for row in rows], np.float32)
        for key in rows[0]
    }
    folds = [get_fold(view.name) for view in views]
    entries, logits = fit_ensemble("choice", design, groups, folds, targets, _compute_loss)
    predictions = [
        Prediction.from_outputs(outputs[: len(rows)], rows)
        for outputs, rows in zip(logits, groups, strict=True)
    ]
    return entries | _fit_thresholds(views, predictions), predictions


def _build_targets(view: View) -> dict[str, np.ndarray]:
    labels, outcomes = view.labels, view.outcomes
    family = {"shake": "freeform", "varying": "disc"}.get(
        labels["true_family"], labels["true_family"]
    )
    gain = np.array([o.gain for o in outcomes]).clip(MIN_GAIN, None)
    is_right = np.array([o.family == family for o in outcomes])
    is_right_encoding = [o.features["is_linear"] == labels["has_tone_curve"] for o in outcomes]
    is_applicable = np.array([not o.features["is_negligible"] for o in outcomes])
    ratio = np.array([o.spread for o in outcomes]) / max(labels["true_spread"], 1e-3)
    size_error = 2 * np.abs(np.log2(ratio + 1e-3))
    is_wrong_size = size_error > 2
    # The spread of a kernel with wings says little about its accuracy.
    accuracy = 1 if family in ("moffat", "airy") else np.maximum(1 - size_error, 0.5)
    ones = np.ones(len(outcomes))
    return {
        "is_present": ones,
        "gain": gain,
        "is_applicable": is_applicable,
        "utility": gain
        + FAMILY_BONUS * (is_right & ~is_wrong_size) * accuracy
        + ENCODING_BONUS * np.array(is_right_encoding),
        "is_failure": (family == "none") | (gain < HARMFUL_GAIN / 5) | (is_wrong_size & (gain < 1)),
        "is_shaken": ones * (family == "freeform"),
        "is_sharp": ones * (family == "none"),
    }


def _compute_loss(outputs: Any, targets: Mapping[str, Any]) -> Any:
    """Return four cross-entropies, plus the gain's error and the dB lost by the choice."""
    preference, failure, log_gain, shake, sharp = outputs.T
    present, applicable = targets["is_present"], targets["is_applicable"]
    log_preference = jax.nn.log_softmax(preference - 50 * (1 - applicable))
    utility = targets["utility"] - 50 * (1 - applicable)
    best = jax.nn.softmax(utility / TEMPERATURE)
    regret = jnp.minimum(utility.max() - utility, 4)
    choice_loss = (applicable * (jnp.exp(log_preference) * regret - best * log_preference)).sum()
    cross_entropy = optax.sigmoid_binary_cross_entropy
    # The preferred candidate's failure is the one that matters most.
    weights = applicable * (0.3 + jax.lax.stop_gradient(jnp.exp(log_preference)))
    loss = (weights * cross_entropy(failure, targets["is_failure"])).sum()
    gain_error = log_gain - jnp.log1p(jnp.maximum(targets["gain"], 0))
    loss += (weights * (1 - targets["is_failure"]) * optax.huber_loss(gain_error)).sum()
    for logits, key in (shake, "is_shaken"), (sharp, "is_sharp"):
        loss += cross_entropy((logits * present).sum() / present.sum(), targets[key][0])
    return loss + 0.7 * choice_loss * (1 - targets["is_sharp"][0])


def select_final_views(views: Sequence[View]) -> list[int]:
    """Return the index of each case's last view with the family unknown."""
    return list({view.name: i for i, view in enumerate(views) if view.stage != "named"}.values())


def fit_risk_limit(
    views: Sequence[View],
    predictions: Sequence[Prediction],
    measure_gain: Callable[[View, Prediction], float],
) -> float:
    """Return the highest limit that keeps HARM_RATE. `measure_gain` runs the whole method."""
    typical = [(views[i], predictions[i]) for i in select_final_views(views)]
    typical = [(view, prediction) for view, prediction in typical if is_typical(view.name)]
    harm_count = 0
    for view, prediction in sorted(typical, key=lambda pair: pair[1].risk):
        if view.labels["true_family"] == "none":
            harm_count += 1
        elif view.outcomes[prediction.best_index].gain < SAFE_GAIN:
            harm_count += measure_gain(view, prediction) < HARMFUL_GAIN
        if harm_count > HARM_RATE * len(typical):
            break
    return prediction.risk


def _fit_thresholds(views: Sequence[View], predictions: Sequence[Prediction]) -> dict[str, float]:
    final = select_final_views(views)
    shaken = [
        prediction.shake
        for view, prediction in zip(views, predictions, strict=True)
        if view.stage == "parametric" and view.labels["true_family"] == "shake"
    ]
    sharp = np.array([predictions[i].sharp for i in final])
    is_blurred = np.array([views[i].labels["true_spread"] > MIN_EVIDENT_SPREAD for i in final])[
        np.argsort(-sharp)
    ]
    false_rates = is_blurred.cumsum() / np.arange(1, len(final) + 1)
    return {
        "min_shake": float(np.quantile(shaken, MISSED_SHAKE_RATE)),
        "max_certain_risk": MAX_CERTAIN_RISK,
        "min_sharp": float(np.sort(sharp)[::-1][false_rates <= FALSE_SHARP_RATE].min()),
    }
