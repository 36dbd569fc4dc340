"""`blurfit restore`: files in, a directory of results for each."""

import io
import logging
import shutil
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from tqdm import tqdm

from blurfit.cli.directory_names import get_stem, iter_directory_names, move_to_unused_name
from blurfit.cli.export import write_results
from blurfit.cli.restorers import Channel, Restorer, build_recipe_restorer, restore_by_estimation
from blurfit.cli.summary import RestoredImage, describe_results, list_file_warnings
from blurfit.deconvolution.result import Restoration
from blurfit.io.image_file import MAX_PLANE_PIXELS, ImageFile
from blurfit.io.images import list_image_files, read_document

MAX_WRITE_SECONDS = 3600  # an older partial directory is left from a process that was killed

# Moves a finished directory of results, given whether they diverged, and returns its new path.
Publisher = Callable[[Path, bool], Path]


class Outcome(NamedTuple):
    """What the terminal says about one file."""

    summary: str = ""
    error: str = ""


def restore_files(
    paths: list[Path], output: Path, options: dict[str, Any], like: Path | None
) -> int:
    """Restore each file, whatever happens to the others, and return the exit status."""
    restorer = build_restorer(options, like)
    configure_process()
    paths, failed = list_input_files(paths)
    for path in tqdm(paths, unit="image", delay=2, leave=False, disable=len(paths) == 1 or None):

        def publish_results(directory: Path, _: bool, stem: str = get_stem(path)) -> Path:
            return move_to_unused_name(directory, output, iter_directory_names(stem))

        try:
            outcome = restore_file(path, restorer, output, publish_results)
        except Exception as error:  # plug-ins can raise anything
            outcome = describe_error(path, error)
        print_outcome(path, outcome)
        failed |= bool(outcome.error)
    return int(failed)


def build_restorer(options: dict[str, Any], like: Path | None) -> Restorer:
    return build_recipe_restorer(like) if like else partial(restore_by_estimation, options)


def configure_process() -> None:
    """Set the libraries' process-wide options, which only a command may do."""
    # A damaged file gets one error line, without its decoder's log.
    logging.getLogger().addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", module="astropy|PIL|tifffile|scipy.io")
    PIL.Image.MAX_IMAGE_PIXELS = MAX_PLANE_PIXELS  # its default would refuse some cameras' files
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a file name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    tqdm.set_lock(threading.RLock())  # its default lock starts a resource-tracker process


def list_input_files(paths: list[Path]) -> tuple[list[Path], bool]:
    """Return the files, with each directory's at its position, and whether a directory had none."""
    files, failed = [], False
    for path in paths:
        try:
            listed = list_image_files(path) if path.is_dir() else [path]
            if not listed:
                raise ValueError("the directory holds no image file; subdirectories are not read")
            if path.is_dir() and (count := len([*path.glob("[!.]*")]) - len(listed)):
                print(f"{path}: skipping {count:,} subdirectories or other files", file=sys.stderr)
            files += listed
        except (OSError, ValueError) as error:
            print_outcome(path, describe_error(path, error))
            failed = True
    return list(dict.fromkeys(files)), failed


def restore_file(path: Path, restorer: Restorer, staging: Path, publish: Publisher) -> Outcome:
    """Write a file's results to a hidden directory in `staging`, and then publish them."""
    document = read_document(path)
    staging.mkdir(parents=True, exist_ok=True)
    restored = [_restore_image(image, i, restorer) for i, image in enumerate(document.images)]
    file_warnings = list_file_warnings(document, restored)
    diverged = any(result.status == "diverged" for image in restored for result in image.results)
    with _create_partial_directory(staging) as partial_directory:
        write_results(partial_directory, path, document, restored, file_warnings)
        directory = publish(partial_directory, diverged)
    return describe_directory(
        path, directory, diverged, *describe_results(restored), *file_warnings
    )


def describe_directory(path: Path, directory: Path, diverged: bool, *lines: str) -> Outcome:
    error = f"the deconvolution diverged; see {directory / 'report.html'}" if diverged else ""
    return Outcome("\n  ".join([f"{path} -> {directory}", *lines]), error)


def describe_error(path: Path, error: Exception) -> Outcome:
    cause = " ".join(str(error).removeprefix(f"{path}: ").split())
    return Outcome(error=cause or type(error).__name__)


def print_outcome(path: Path, outcome: Outcome) -> None:
    if outcome.summary:
        tqdm.write(outcome.summary)
    if outcome.error:
        tqdm.write(f"blurfit: {path}: {outcome.error}", file=sys.stderr)


def _restore_image(image: ImageFile, index: int, restorer: Restorer) -> RestoredImage:
    samples = image.join_alpha(image.masked_pixels)
    if "C" in image.axes:  # each wavelength has its own blur
        axis = image.axes.index("C")
        channels = enumerate(np.moveaxis(samples, axis, 0))
        results = [restorer(Channel(pixels, image, index, i)) for i, pixels in channels]
        restored = np.moveaxis(_stack_images(results), 0, axis)
    else:
        results = [restorer(Channel(samples, image, index, 0))]
        restored = results[0].image
    if image.alpha is not None:
        restored = restored[..., :3] if "S" in image.axes else restored[..., 0]
    if image.missing is not None:
        with np.errstate(over="ignore"):  # a no-data value may be the lowest float64
            np.copyto(restored, image.pixels, "unsafe", where=image.missing)
    return RestoredImage(image, restored, results)


def _stack_images(results: list[Restoration]) -> np.ndarray:
    """Return the stacked images. Each result gets a view, so its own array is freed at once."""
    dtype = np.result_type(*(result.image for result in results))
    stacked = np.empty((len(results), *results[0].image.shape), dtype)
    for index, image in enumerate(stacked):
        image[...] = results[index].image
        results[index] = replace(results[index], image=image)
    return stacked


@contextmanager
def _create_partial_directory(output: Path) -> Iterator[Path]:
    """Yield a hidden directory, which is removed unless it is renamed, even on SIGTERM."""
    for stale in output.glob(".partial-" + 32 * "[0-9a-f]"):
        with suppress(OSError):
            if time.time() - stale.stat().st_mtime > MAX_WRITE_SECONDS:
                shutil.rmtree(stale)
    directory = output / f".partial-{uuid.uuid4().hex}"
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        directory.mkdir()
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)
        signal.signal(signal.SIGTERM, previous_handler)
