"""The fitted parameters of the default method: three small networks and a few thresholds.

`python -m training.default_method` fits them all and writes `model.npz`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from blurfit.arrays import Image

MODEL_FILE = Path(__file__).with_suffix(".npz")
LAYER_NAMES = ("first", "second", "output")

Model = Mapping[str, Any]


@cache
def load_model() -> Model:
    with np.load(MODEL_FILE) as stored:
        return dict(stored)


def predict_outputs(model: Model, network: str, rows: Sequence[Mapping[str, float]]) -> Image:
    """Return one network's outputs for each row of features, averaged over its ensemble.

    Features are clipped to the range seen in training, so the network never extrapolates.
    """
    features = np.array([[row[name] for name in model[f"{network}.inputs"]] for row in rows])
    low, high, mean, sd = model[f"{network}.statistics"]
    layers = [model[f"{network}.{name}"] for name in LAYER_NAMES]
    return np.asarray(run_layers(layers, (features.clip(low, high) - mean) / sd).mean(axis=0))


def run_layers(layers: Sequence[Any], x: Any) -> Any:
    """Return the outputs of a perceptron, in NumPy or in JAX. Each last row is a bias."""
    for index, layer in enumerate(layers):
        x = x * (1 + x.__array_namespace__().tanh(x)) / 2 if index else x
        x = x @ layer[..., :-1, :] + layer[..., -1:, :]
    return x
