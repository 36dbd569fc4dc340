"""A study in one file, with all that is needed to compute it again."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path

import msgspec

from blurfit.config.case import Case
from blurfit.config.definition import Experiment, Study
from blurfit.config.keys import add_plugin_directory
from blurfit.io.storage import read_json, read_table, write_atomically
from blurfit.pipeline.layout import CHECKSUMS_NAME, PROVENANCE_NAME, Layout
from blurfit.pipeline.outputs import read_input_paths, read_outputs
from blurfit.pipeline.provenance import map_input_files, read_definitions

SAFE_NAME = re.compile(r"(?!.*(^|/)\.\.(/|$))(inputs|plugins)/[^\\]+")
RECOMPUTED_DIRECTORY = "recomputed"


def write_archive(directory: Path, output: Path) -> None:
    """Write the study's outputs, inputs and plug-ins, or raise a ValueError if one has changed."""
    if problems := check_outputs(directory):
        raise ValueError(f"{directory}: {problems[0]}; run the study again before archiving it")
    with (
        write_atomically(output) as path,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in [CHECKSUMS_NAME, *read_outputs(directory)]:
            archive.writestr(name, (directory / name).read_bytes())
        for name, content in _iter_dependencies(directory):
            archive.writestr(name, content)


def check_outputs(root: Traversable) -> list[str]:
    """Return a line for each figure or table that is not the one that the study recorded."""
    expected = {name: output.sha256 for name, output in read_outputs(root).items()}
    if PROVENANCE_NAME not in expected:
        return [f"{CHECKSUMS_NAME} is missing, damaged or from an unfinished run"]
    if isinstance(root, zipfile.Path):
        expected |= _list_dependencies(root)
    problems = []
    for name, checksum in expected.items():
        if not (root / name).is_file():
            problems.append(f"{name} is missing")
        elif _hash_member(root / name) != checksum:
            problems.append(f"{name} does not match its checksum")
    tables = (root / "tables").iterdir() if (root / "tables").is_dir() else ()
    names = [f"tables/{file.name}" for file in tables if file.name.endswith(".parquet")]
    return problems + [f"{name} has no checksum" for name in names if name not in expected]


def unpack_study(root: Traversable, destination: Path) -> None:
    """Write what `rebuild_study` reads."""
    files = [
        (name, (root / name).read_bytes()) for name in (PROVENANCE_NAME, "tables/estimates.parquet")
    ]
    for name, content in (*files, *_iter_dependencies(root)):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (destination / name).write_bytes(content)


def rebuild_study(directory: Path) -> Study:
    """Return the study that repeats each search of an unpacked archive, with its plug-ins."""
    description = read_json(directory / PROVENANCE_NAME)
    experiments = {name: Experiment(d, []) for name, d in read_definitions(description).items()}
    estimates = read_table(directory / "tables/estimates.parquet")
    for name, text in estimates.reindex(columns=["experiment", "config"]).itertuples(index=False):
        config = json.loads(text)
        case = map_input_files(msgspec.convert(config, Case), lambda name: str(directory / name))
        experiments[name].cases.append((config["labels"], case))
    add_plugin_directory(plugins := directory / "plugins")
    output = directory / RECOMPUTED_DIRECTORY
    return Study(
        description["study"], output, 25, plugins, description["overrides"], experiments, []
    )


def _list_dependencies(root: Traversable) -> dict[str, str]:
    """Return the SHA-256 of each input and plug-in file, by its name in an archive."""
    description = read_json(root / PROVENANCE_NAME)
    plugins = {f"plugins/{name}": file["sha256"] for name, file in description["plugins"].items()}
    for name in (checksums := description["inputs"] | plugins):
        if not SAFE_NAME.fullmatch(name):
            raise ValueError(f"{PROVENANCE_NAME} names {name!r}, which is outside the study")
    return dict(checksums)


def _iter_dependencies(root: Traversable) -> Iterator[tuple[str, bytes]]:
    """Yield each input and plug-in file, from the archive, the provenance or where it was."""
    plugins = read_json(root / PROVENANCE_NAME)["plugins"]
    paths = read_input_paths(Layout(root)) if isinstance(root, Path) else {}
    for name, checksum in _list_dependencies(root).items():
        source = plugins.get(name.removeprefix("plugins/"), {}).get("source")
        file = Path(paths[checksum]) if checksum in paths else root / name
        content = source.encode() if source is not None else file.is_file() and file.read_bytes()
        if content is False or hashlib.sha256(content).hexdigest() != checksum:
            raise ValueError(f"{file} is missing, or has changed since the study ran")
        yield name, content


def _hash_member(file: Traversable) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    except OSError, zipfile.BadZipFile, zlib.error:
        return "unreadable"
