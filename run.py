#!/usr/bin/env python3
"""Install blurfit in .venv if necessary, then run it.

python3 run.py            reproduce both papers
python3 run.py test       run the tests; further arguments go to pytest
python3 run.py ARGS...    run `blurfit ARGS...`
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def find_base_python() -> str:
    """Return the Python in .python-version; a later one would have to compile scikit-image."""
    required = (ROOT / ".python-version").read_text().strip()
    oldest = tuple(map(int, required.split(".")))
    if sys.version_info[:2] != oldest and (found := shutil.which(f"python{required}")):
        return found
    if sys.version_info < oldest:
        sys.exit(f"blurfit needs Python {required} or later.")
    return sys.executable


def install_environment(extra: str) -> None:
    """Install the pinned versions, unless this checkout already has exactly these."""
    sources = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    state = hashlib.sha256(sources + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == state and PYTHON.exists():
        return
    create = [os.path.realpath(find_base_python()), "-m", "venv", str(ENVIRONMENT)]
    print(f"Installing blurfit into {ENVIRONMENT}; this happens once.", file=sys.stderr)
    for link in filter(Path.is_symlink, PYTHON.parent.glob("python*")):
        link.unlink()  # venv would keep those that lead to an older Python
    subprocess.run(create, cwd=ROOT, check=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run(
        [*pip, "-c", "constraints.txt", "-e", f".[{extra}]" if extra else "."], cwd=ROOT, check=True
    )
    for satisfied in {stamp, ENVIRONMENT / "installed-"}:
        satisfied.write_text(state)


def main(arguments: list[str]) -> None:
    testing = arguments[:1] == ["test"]
    try:
        install_environment("test" if testing else "")
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Setting up failed: {error}")
    command = [str(PYTHON), "-P", "-m", "blurfit", *(arguments or ["run"])]
    if testing:
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "-n", "auto", *arguments[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)  # so that a signal to this process reaches blurfit


if __name__ == "__main__":
    main(sys.argv[1:])
