"""Storing a recipe, and applying it to other images."""

import json

import numpy as np
import pytest

from blurfit import Method, Recipe, restore
from tests.reference_scene import restore_reference_scene


@pytest.mark.parametrize(("gain", "offset"), [(1000, 0), (0.5, 0), (4095, 500)])
def test_recipe_of_a_bounded_solver_carries_over_to_other_units(gain, offset):
    y = restore_reference_scene()[0][:96, :96]
    result = restore(y, method=Method({"psf_sigma": 2.0, "solver_lam": 2e-5}))
    recipe = Recipe.from_dict(json.loads(json.dumps(result.recipe.as_dict())))
    np.testing.assert_array_equal(recipe.apply(y), result.image)
    restored = (recipe.apply(gain * y + offset) - offset) / gain
    np.testing.assert_allclose(restored, result.image, atol=2e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scale": 0}, "recipe.scale"),
        ({"kernel": None}, "recipe.kernel"),
        ({"weights": [1]}, "recipe.weights"),
        ({"solver": "Fit"}, "plug-in"),
        ({"solver": "os.system"}, "plug-in"),
    ],
)
def test_invalid_stored_recipe_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Recipe.from_dict(restore_reference_scene()[2].recipe.as_dict() | change)
