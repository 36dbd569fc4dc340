"""Fitting the network's weights to examples, with JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy import linalg
from tqdm import trange

from blurfit.arrays import Image
from blurfit.estimation.edge_network import POOLS, run_network
from training.examples import PATCHES, Example

Weights = dict[str, Any]

HIDDEN, VOTE, FEATURES, SHARED = 288, 24, 48, 12
POOLED = len(POOLS) * (2 + SHARED)
# Inputs and outputs of each layer. The last row of its weights is its bias.
LAYERS = {
    "scale": (2, HIDDEN),
    "second": (HIDDEN, 192),
    "third": (192, 96),
    "vote": (96, VOTE),
    "alone": (VOTE, FEATURES),
    "survey": (FEATURES, len(POOLS) + SHARED),
    "context": (POOLED, FEATURES),
    "compared": (FEATURES, FEATURES),
    "choice": (FEATURES, len(POOLS) + SHARED),
    "pooled": (POOLED + FEATURES, 64),
    "verdict": (64, 3),
}
BATCH, BAG = 24, 48  # examples in a step, and patches from each
FULL_BAG_FRACTION = (
    0.15  # this last fraction of the steps takes every patch, since the sharpest may be few
)


def fit_weights(examples: Example, steps: int) -> Weights:
    rng = np.random.default_rng(0)
    whitening = _compute_whitening(examples.patches[::40])
    shapes = {name: (ins + 1, outs) for name, (ins, outs) in LAYERS.items()}
    shapes["patch"] = (len(whitening), HIDDEN)
    weights = {k: jnp.array(rng.uniform(-1, 1, s) / s[0] ** 0.5) for k, s in shapes.items()}
    schedule = optax.cosine_onecycle_schedule(steps, 4e-3, pct_start=0.1)
    optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adamw(schedule, weight_decay=0.05))

    def fold_whitening(weights: Weights) -> Weights:
        return weights | {"patch": whitening @ weights["patch"]}

    @jax.jit
    def update_weights(weights: Weights, state: Any, batch: Example) -> tuple[Weights, Any]:
        gradient = jax.grad(
            lambda w: jax.vmap(_compute_loss, (None, 0))(fold_whitening(w), batch).mean()
        )(weights)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for step_index in trange(steps, desc="Fitting", disable=None):
        indices = rng.integers(len(examples.width), size=BATCH)
        bag = BAG if step_index < (1 - FULL_BAG_FRACTION) * steps else PATCHES
        first = rng.integers(PATCHES - bag + 1)
        patches = examples.patches[indices, first : first + bag]
        batch = Example(patches, *(field[indices] for field in examples[1:]))
        weights, state = update_weights(weights, state, batch)
    return fold_whitening(weights)


def _compute_loss(weights: Weights, example: Example) -> Any:
    """Return the negative log likelihood. The per-patch terms give each image many targets."""
    patches = example.patches.astype(jnp.float32)
    patches = patches.at[::2].set(-patches[::2, ::-1])  # an edge's negative has the same blur
    patch_predictions, prediction = run_network(weights, patches, example.width)
    patch_loss = (
        (patch_predictions[:, 0] - example.correction) / jnp.exp(patch_predictions[:, 1])
    ) ** 2 / 2 + patch_predictions[:, 1]
    image_loss = (
        jnp.abs(prediction[0] - example.correction) / jnp.exp(prediction[1]) + prediction[1]
    )
    family = optax.sigmoid_binary_cross_entropy(prediction[2], example.is_disc)
    return 2 * patch_loss.mean() + image_loss + 0.7 * family


def _compute_whitening(patches: Image) -> Image:
    """Return a whitening matrix: the width shows in the low-variance components of a patch."""
    flat = patches.reshape(-1, patches.shape[-1]).astype(np.float32)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    return np.asarray(linalg.block_diag(axes / np.sqrt(variances + 3e-5), 2))  # and the contrast
