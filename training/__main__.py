"""Write `edge_network.npz`, from the packages installed under ROOT."""

import sys
from pathlib import Path

import numpy as np

from blurfit.estimation.edge_network import WEIGHTS_FILE
from training.dataset import make_examples
from training.fitting import fit_weights

STEPS = 95_000

if __name__ == "__main__":
    weights = fit_weights(make_examples(Path(*sys.argv[1:2] or "/")), STEPS)
    np.savez(WEIGHTS_FILE, **weights)
