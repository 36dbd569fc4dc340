"""python -m benchmarks.photographs DIRECTORY [ROOT]: the photographs of the accuracy tables.

None was used for tuning. Beside scikit-image's own, they are the sharp photographs in Debian's
lomiri-wallpapers-16.04, lomiri-wallpapers-20.04 and plasma-workspace-wallpapers, installed under
ROOT. Each package's copyright file credits the photographers.
"""

import sys
from pathlib import Path

from PIL import Image

from blurfit.simulation.datasets import list_bundled_images

BUNDLED = "astronaut camera chelsea coffee coins grass gravel ihc motorcycle_left rocket"
LOMIRI = "Bridge Dragonfly Kleiber Picture_0B Wine aitzgorri friends life picosdeeuropa sunset"
PLASMA = "BytheWater ColdRipple ColorfulCups EveningGlow FallenLeaf Grey OneStandsOut Path"


def main(directory: Path, root: Path = Path("/")) -> None:
    patterns = {name: f"backgrounds/{name}_by_*.jpg" for name in LOMIRI.split()}
    patterns |= {
        name: f"wallpapers/{name}/contents/images/2560x1600.jpg" for name in PLASMA.split()
    }
    paths = {name: list_bundled_images()[name] for name in BUNDLED.split()}
    paths |= {name: min((root / "usr/share").glob(pattern)) for name, pattern in patterns.items()}
    directory.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        grey = Image.open(path).convert("L")
        grey.reduce(max(1, min(grey.size) // 512)).save(directory / f"{name}.png", icc_profile=None)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
