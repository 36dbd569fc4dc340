import os
import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from blurfit.operators._numba import compile_kernel

@compile_kernel
def double_first(values):
    return 2 * values[0]

assert [double_first(np.full(1, 3, dtype)) for dtype in ("f4", "i2")] == [6, 6]
print(sum(double_first.stats.cache_hits.values()), "numba.np.linalg" in sys.modules)
"""


def test_each_signature_has_its_own_index_and_loads_without_the_overloads(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, tmp_path / "program.py"]
    printed = [subprocess.check_output(command, env=environment).split() for _ in range(2)]
    assert printed == [[b"0", b"True"], [b"2", b"False"]]
    assert len(list(tmp_path.rglob("*double_first*.nbi"))) == 2
