"""One restoration that several tests compare theirs with."""

from functools import cache

from blurfit import restore
from tests.support import load_photograph, simulate_observation


@cache
def restore_reference_scene():
    y, clean = simulate_observation(load_photograph("astronaut", 272))
    return y, clean, restore(y, psf="gaussian")
