import subprocess
import sys

import pytest

from blurfit.plots.style import create_panels, use_style

HOST_PROGRAM = """
import importlib, pkgutil
from concurrent.futures import ThreadPoolExecutor
import matplotlib
before = repr(matplotlib.rcParams.find_all('^(?!backend$)'))
import blurfit, blurfit.plots
for module in pkgutil.iter_modules(blurfit.plots.__path__):
    importlib.import_module(f"blurfit.plots.{module.name}")
@blurfit.plots.style.use_style()
def draw_panels(count):
    return blurfit.plots.style.create_panels(count)
with ThreadPoolExecutor(4) as pool:
    list(pool.map(draw_panels, [2] * 8))
assert repr(matplotlib.rcParams.find_all('^(?!backend$)')) == before
"""


def test_importing_and_plotting_leave_the_hosts_rcparams_unchanged():
    subprocess.run([sys.executable, "-c", HOST_PROGRAM], check=True)


@pytest.mark.parametrize(
    ("width", "millimetres", "grid"),
    [("column", 85, (3, 1)), ("page", 175, (1, 3)), (120, 120, (2, 2))],
)
def test_panels_wrap_to_the_figure_width(width, millimetres, grid):
    with use_style(width):
        figure, panels = create_panels(3)
    assert figure.get_figwidth() * 25.4 == pytest.approx(millimetres)
    assert panels[0].get_gridspec().get_geometry() == grid
    assert len(figure.axes) == 3
