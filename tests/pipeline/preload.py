"""What the fork server does once, so that each run of a study need not."""

from importlib import import_module

import numpy as np
from skimage.metrics import structural_similarity

from blurfit import Blur
from blurfit.pipeline.sources import find_sources

import_module("tests.pipeline.project")
for job in "degrade", "solve", "gather", "render", "warm_up":
    find_sources(import_module(f"blurfit.pipeline.jobs.{job}").__name__)
image = Blur(np.ones((3, 3)))(np.ones((64, 64), np.float32))  # loads numba's cache
structural_similarity(image, image, data_range=1)
