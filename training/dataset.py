"""Every example to train on, from seeded scenes."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from training.examples import Example, sample_example
from training.photographs import load_photographs
from training.scenes import sample_scene

SCENES, CROPS = 26_000, 3


def make_examples(root: Path) -> Example:
    with ProcessPoolExecutor(2) as pool:  # each holds every photograph
        groups = pool.map(partial(_sample_scene_examples, root), range(SCENES), chunksize=20)
        examples = [e for group in tqdm(groups, "Blurring", SCENES, disable=None) for e in group]
    return Example(*map(np.array, zip(*examples, strict=True)))


def _sample_scene_examples(root: Path, seed: int) -> list[Example]:
    scene = sample_scene(load_photographs(root), rng := np.random.default_rng(seed))
    return [sample_example(scene, rng) for _ in range(CROPS)]
