"""The command line. It imports nothing slow until the arguments have been checked."""

import argparse
import atexit
import gc
import os
import re
import sys
from pathlib import Path

from blurfit.config.keys import SettingError

RESTORE_HELP = """\
Find the blur in each image, and undo it. With no settings, blurfit chooses the kind of blur, its
size and the regularisation parameter from the image. Open DIR/STEM/report.html to see how.

examples:
  blurfit restore photo.jpg -o out                       everything from the image
  blurfit restore *.tif -o out psf=disc                  you know that it is defocus
  blurfit restore a.png -o out psf=disc psf.radius=4     and its radius
  blurfit restore cells.tif -o out psf.file=bead.tif     a measured PSF; only the weight is chosen
  blurfit restore more/*.tif -o out --like out/cells     reuse a result, with no search
  blurfit restore a.png -o out solver.lam=0.003          your own weight: larger is smoother
  blurfit restore a.png -o out criterion=gcv             a published method, unchanged
  blurfit restore stacks/ -o out --slurm                 a directory, on a cluster; it resumes

psf:        gaussian, elliptical, disc, box, airy, moffat, motion
criterion:  holdout, guarded, sure, sure_free, gcv, gcv_free, likelihood, monte_carlo_sure,
            whiteness
files:      PNG, JPEG, TIFF (also stacks, ImageJ and OME), FITS, WebP, BMP, GIF, NPY, MAT
"""
RUN_HELP = """\
Run a study into results/STUDY. Run it again to resume or extend it: nothing is computed twice.
Flags after -- go to Snakemake.

examples:
  blurfit run                                            reproduce both papers
  blurfit run study=smoke                                the same DAG, small
  blurfit run study=custom criterion=gcv noise.sd=0.01,0.02,0.04     sweep any setting
  blurfit run study=custom image=my/images observed=true             your own blurred images
  blurfit run study=custom dataset=manifest.csv criterion=gcv,sure baseline=gcv
  blurfit run --config-dir my/config study=mine          your own study and plug-ins
  blurfit run study=benchmark --dry-run                  count the solves and jobs
  blurfit run study=benchmark --slurm -- --default-resources slurm_partition=short

studies: paper (default), smoke, sensitivity, searches, benchmark, custom
"""


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        "blurfit",
        description="Recover the blur and the regularisation parameter from one image.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command")
    formatter = argparse.RawDescriptionHelpFormatter
    restore = commands.add_parser(
        "restore",
        help="deblur your own images",
        description=RESTORE_HELP,
        formatter_class=formatter,
    )
    restore.add_argument("arguments", nargs="+", metavar="IMAGE|DIRECTORY|KEY=VALUE")
    restore.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    restore.add_argument("--like", type=Path, metavar="RESULT", help="apply this earlier result")
    restore.add_argument(
        "--slurm",
        action="store_true",
        help="submit the files to Slurm; flags after -- go to Snakemake",
    )
    run = commands.add_parser(
        "run",
        help="reproduce the papers, or run a study",
        description=RUN_HELP,
        formatter_class=formatter,
    )
    run.add_argument("arguments", nargs="*", metavar="KEY=VALUE")
    run.add_argument("-n", "--dry-run", action="store_true", help="plan, but compute nothing")
    run.add_argument("--report", action="store_true", help="also write results/STUDY/report.html")
    run.add_argument("--slurm", action="store_true", help="submit the solves to Slurm")
    for command in (restore, run):
        command.add_argument(
            "--config-dir", type=Path, metavar="DIR", help="your YAML and plug-ins"
        )
    archive = commands.add_parser("archive", help="pack a study, its inputs and its plug-ins")
    archive.add_argument("study", type=Path, metavar="STUDY_DIRECTORY")
    archive.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.zip")
    verify = commands.add_parser("verify", help="check a study's files; exit 0 if all match")
    verify.add_argument("study", type=Path, metavar="STUDY_DIRECTORY_OR_ZIP")
    verify.add_argument(
        "--recompute",
        action="store_true",
        help="also compute the tables again, which runs its plug-ins",
    )
    compare = commands.add_parser("compare", help="show what changed between two runs")
    for name in "first", "second":
        compare.add_argument(name, type=Path, metavar="STUDY_DIRECTORY_OR_ZIP")
    return parser, dict(commands.choices)


def main() -> None:
    parser, commands = build_parsers()
    arguments, flags = sys.argv[1:], []
    split = arguments.index("--") if "--" in arguments else len(arguments)
    if arguments[:1] == ["run"] or "--slurm" in arguments[:split]:  # or else files follow --
        arguments, flags = arguments[:split], arguments[split + 1 :]
    if not arguments or arguments[0] not in commands:
        parser.parse_args(arguments or ["--help"])  # which exits, unless it is --version
        from importlib.metadata import version  # slow to import

        print(f"blurfit {version('blurfit')}")
        return
    options = commands[arguments[0]].parse_intermixed_args(arguments[1:])
    gc.set_threshold(100_000)  # imports and plans allocate many long-lived objects
    atexit.register(gc.freeze)  # skip the collection at exit, which takes 0.5 s
    try:
        sys.exit(_run_command(arguments[0], options, flags))
    except SettingError as error:
        parser.exit(2, f"blurfit: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "blurfit: interrupted\n")


def _restore_files(options: argparse.Namespace, snakemake_flags: list[str]) -> int:
    # An argument is a setting if it looks like one and no file has that name.
    overrides = [
        argument
        for argument in options.arguments
        if re.match(r"\+*[A-Za-z_][\w.]*=", argument) and not os.path.lexists(argument)
    ]
    paths = [Path(argument) for argument in options.arguments if argument not in overrides]
    if not paths:
        raise SettingError("name at least one image")
    if options.like and any(
        not (options.slurm and o.startswith("batch_seconds=")) for o in overrides
    ):
        raise SettingError("--like takes every setting from the earlier result; give none")
    if not any(path.exists() for path in paths):
        sys.exit("\n".join(f"blurfit: {path}: no such file" for path in paths))
    if options.slurm:
        from blurfit.cli.cluster.driver import restore_on_slurm

        return restore_on_slurm(paths, overrides, options, snakemake_flags)
    _prepare_fast_imports()
    keywords = {}
    if overrides:  # Hydra is slow to import, and the defaults do not need it
        from blurfit.config.restore_options import compose_restore_options

        keywords = compose_restore_options(overrides, options.config_dir)
    from blurfit.cli.restore import restore_files

    gc.freeze()
    gc.enable()
    gc.set_threshold(2000)  # from here on, a reference cycle may hold a whole image
    return restore_files(paths, options.output, keywords, options.like)


def _prepare_fast_imports() -> None:
    """Avoid work in importing the numerical libraries. The caller enables the collector again."""
    gc.disable()
    # `restore` keeps OpenBLAS on one thread, and the others would spin while the imports run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import lazy_loader
    import numpy as np

    for name in "f2py", "testing":  # SciPy's `from numpy import *` would load them
        setattr(np, name, lazy_loader.load(f"numpy.{name}", suppress_warning=True))


def _run_command(command: str, options: argparse.Namespace, snakemake_flags: list[str]) -> int:
    if command == "restore":
        return _restore_files(options, snakemake_flags)
    if command == "run":
        from blurfit.cli.run import run_study

        return run_study(options, snakemake_flags)
    from blurfit.cli.studies import run_command

    try:
        return run_command(command, options)
    except (OSError, ValueError) as error:
        sys.exit(f"blurfit: {error}")
