"""Fitting an ensemble of small networks with JAX, with predictions for unseen cases."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from blurfit.estimation.model import LAYER_NAMES, run_layers

FOLD_COUNT = 5
BATCH_SIZE = 96


class Design(NamedTuple):
    inputs: Sequence[str]
    layer_sizes: tuple[int, int, int]  # two hidden layers and the output
    step_count: int
    weight_decay: float
    input_noise: float  # sd, in units of each feature's own
    members_per_fold: int = 2


def fit_ensemble(
    name: str,
    design: Design,
    groups: Sequence[Sequence[Mapping[str, float]]],
    folds: Sequence[int],
    targets: Mapping[str, np.ndarray],
    compute_loss: Callable[[Any, Mapping[str, Any]], Any],
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the model's entries, and each row's outputs from members that did not see its fold.

    `compute_loss(outputs, targets)` scores one group of rows, padded to the longest.
    """
    tables = [np.array([[row[key] for key in design.inputs] for row in rows]) for rows in groups]
    low, high = np.quantile(np.vstack(tables), [0.001, 0.999], axis=0)
    mean, sd = np.vstack(tables).clip(low, high).mean(0), np.vstack(tables).clip(low, high).std(0)
    sd = np.where(np.isin(low, (0, 1)) & np.isin(high, (0, 1)), 0.4, sd + 1e-6)  # rare flags
    features = np.zeros((len(tables), max(map(len, tables)), len(design.inputs)), np.float32)
    for padded, table in zip(features, tables, strict=True):
        padded[: len(table)] = (table.clip(low, high) - mean) / sd
    schedule = optax.cosine_onecycle_schedule(design.step_count, 1e-2, pct_start=0.1)
    optimiser = optax.adam(schedule)

    @jax.jit
    def fit_member(layers: list[Any], batches: Any, key: Any, data: Any) -> list[Any]:
        def compute_objective(layers: list[Any], x: Any, batch: Any) -> Any:
            penalty = design.weight_decay * sum((layer[:-1] ** 2).sum() for layer in layers)
            return jax.vmap(compute_loss)(run_layers(layers, x), batch).mean() + penalty

        noise = design.input_noise * jax.random.normal(key, (8 * BATCH_SIZE, *features.shape[1:]))

        def run_step(carry: Any, indices: Any) -> tuple[Any, None]:
            (layers, state), (x, batch) = carry, jax.tree.map(lambda a: a[indices], data)
            x += jax.lax.dynamic_slice_in_dim(noise, indices[0] % (7 * BATCH_SIZE), BATCH_SIZE)
            updates, state = optimiser.update(
                jax.grad(compute_objective)(layers, x, batch), state, layers
            )
            return (optax.apply_updates(layers, updates), state), None

        return jax.lax.scan(run_step, (layers, optimiser.init(layers)), batches)[0][0]

    members, unseen = [], np.zeros((*features.shape[:2], design.layer_sizes[-1]))
    for seed in range(FOLD_COUNT * design.members_per_fold):
        rng, is_unseen = np.random.default_rng(seed), np.equal(folds, seed % FOLD_COUNT)
        shapes = pairwise((len(design.inputs), *design.layer_sizes))
        layers = [jnp.array(rng.normal(0, 0.7 / m**0.5, (m + 1, n))) for m, n in shapes]
        batches = rng.choice(np.flatnonzero(~is_unseen), (design.step_count, BATCH_SIZE))
        layers = fit_member(layers, batches, jax.random.key(seed), (features, dict(targets)))
        members.append([np.asarray(layer) for layer in layers])
        unseen[is_unseen] += run_layers(members[-1], features[is_unseen]) / design.members_per_fold
    entries = {"inputs": np.array(design.inputs), "statistics": np.array([low, high, mean, sd])}
    entries |= dict(zip(LAYER_NAMES, map(np.array, zip(*members, strict=True)), strict=True))
    return {f"{name}.{key}": value for key, value in entries.items()}, unseen
