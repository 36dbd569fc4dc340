"""A stored result is reused only if what produced it is unchanged, and it is undamaged."""

import hashlib
import json
import random
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import tifffile

from blurfit import psf
from blurfit.pipeline.sources import find_sources
from tests.pipeline.project import PLUG_IN

TWO_EXPERIMENTS = """
set: {image: images, psf: truth, solver: logged, keep_images: true}
experiments:
  first: {tables: {first_count: drawing.count}}
  second: {set: {noise.sd: 0.05}, tables: {second_count: drawing.count}}
"""


def test_edits_to_images_plug_ins_and_tables(project):
    project.count_solves()
    project.write_image("c.png", "coffee")
    assert project.count_solves() == 3
    for name, text in ("helper.py", "FACTOR = 2"), ("helper.npz", "new weights"):
        project.write_files({name: text})
        assert project.count_solves() == 6
    project.write_files({"drawing.py": "def count(results):\n    return results.trials[['image']]"})
    assert project.count_solves() == 0
    assert len(project.read_table("count")) == 6
    assert "'=a&$b_.png" in (project.results / "tables/count.csv").read_text()
    assert r"=a\&\$b\_.png" in (project.results / "tables/count.tex").read_text()


@pytest.mark.parametrize(
    ("statement", "edited"),
    [
        ("import package.deep", "package/__init__.py"),
        ("from package import deep", "package/deep.py"),
        ("from package.deep import *", "package/sibling.py"),
        ("def load():\n    import package.deep", "package/deep.py"),
        ("import importlib", "package/deep.py"),
    ],
)
def test_an_edit_to_any_imported_module_is_noticed(statement, edited, project):
    plug_in = f"{statement}\n{PLUG_IN}"
    if statement == "import importlib":
        plug_in = plug_in.replace(
            "    with open", "    importlib.import_module('package.deep')\n    with open"
        )
    files = {"package/__init__.py": "", "package/deep.py": "from . import sibling"}
    project.write_files(files | {"package/sibling.py": "", "plug_in.py": plug_in})
    assert (project.count_solves(), project.count_solves()) == (6, 0)
    project.write_files({edited: "EDITED = True"})
    assert project.count_solves() == 6


def test_an_edit_behind_an_editable_installs_finder_is_noticed(project):
    finder = (
        "import sys\nfrom importlib.util import spec_from_file_location\n"
        "class Finder:\n    def find_spec(name, *_):\n        if name == 'editable':\n"
        "            return spec_from_file_location(name, 'my config/elsewhere/code.py')\n"
        "sys.meta_path.append(Finder)\nfrom editable import FACTOR"
    )
    project.write_files({"helper.py": finder, "elsewhere/code.py": "FACTOR = 1"})
    project.count_solves()
    project.write_files({"elsewhere/code.py": "FACTOR = 2"})
    assert project.count_solves() == 6


def test_a_dependency_reinstalled_with_the_same_version_is_noticed(project):
    def install_dependency(code):
        record = f"dependency/inner.py,sha256={hashlib.sha256(code.encode()).hexdigest()},1"
        files = {
            "dependency/__init__.py": "from dependency.inner import FACTOR",
            "dependency/inner.py": code,
            "dependency-1.0.dist-info/METADATA": "Name: dependency\nVersion: 1.0",
            "dependency-1.0.dist-info/RECORD": record,
        }
        project.write_files({f"site-packages/{name}": text for name, text in files.items()})

    project.python_path = [str(project.config / "site-packages")]
    project.write_files({"helper.py": "from dependency import FACTOR"})
    install_dependency("FACTOR = 1")
    assert (project.count_solves(), project.count_solves()) == (6, 0)
    install_dependency("FACTOR = 2")
    assert project.count_solves() == 6


def test_hashes_cover_blurfits_lazy_names_and_data_files(tmp_path, monkeypatch):
    (tmp_path / "lazy_user.py").write_text("import blurfit\ndef solve(): ...")
    monkeypatch.syspath_prepend(tmp_path)
    files = find_sources("lazy_user.solve").files
    assert "blurfit/solvers/variational.py" in files
    assert not any("plots" in name for name in files)
    assert "blurfit/pipeline/jobs/degrade.py" in find_sources("blurfit.pipeline.jobs.solve").files
    tables = find_sources("blurfit.pipeline.paper_tables.tabulate_tierney_reference")
    assert "blurfit/pipeline/tierney-reference.csv" in tables.files


@pytest.mark.parametrize("name", ["helper.py", "kernel.tif"])
def test_an_edit_that_is_undone_during_a_job_stores_nothing(name, project):
    tifffile.imwrite(project.config / "kernel.tif", psf.gaussian(2.0))
    edit = (
        f"    if Path('edit').exists():\n        path = Path('my config/{name}')\n"
        "        content = path.read_bytes()\n        path.write_bytes(b'edited')\n"
        "        path.write_bytes(content)\n    with open"
    )
    project.write_files({"plug_in.py": PLUG_IN.replace("    with open", edit)})
    settings = "psf=measured", "psf.file=kernel.tif"
    (project.directory / "edit").touch()
    project.count_solves(*settings, status=1)
    assert f"{name} changed during the run" in project.output
    (project.directory / "edit").unlink()
    assert project.count_solves(*settings) == 6


def edit_before_job(job_index, text, index):
    if index == job_index:
        Path("my config/helper.py").write_text(text)


def test_an_edit_between_planning_and_a_job_stores_nothing(project):
    assert project.count_solves(hook=partial(edit_before_job, 1, "FACTOR = 3"), status=1) == 0
    project.write_files({"helper.py": "FACTOR = 1"})
    assert project.count_solves() == 6


def test_a_deleted_store_is_recomputed_with_its_images(project):
    assert project.count_solves("keep_images=true") == 8
    shutil.rmtree(project.results / "store")
    assert project.count_solves("keep_images=true") == 8
    next(project.results.glob("store/*/*.npz")).unlink()
    assert project.count_solves("keep_images=true") == 1


def test_a_partial_run_keeps_the_other_experiments(project):
    project.write_files({"study/mine.yaml": TWO_EXPERIMENTS})
    project.count_solves()
    before = {path: path.read_bytes() for path in project.results.glob("tables/second*")}
    estimates = project.read_tables()[1].query("experiment == 'second'").reset_index(drop=True)
    project.count_solves("experiment=first", "solver.lam=0.008", "keep_images=false")
    assert before
    assert {path: path.read_bytes() for path in before} == before
    merged = project.read_tables()[1]
    assert list(merged.query("experiment == 'first'")["solver_lam"]) == [0.008, 0.008]
    kept = merged.query("experiment == 'second'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, estimates)
    assert set(project.read_table("images")["experiment"]) == {"second"}
    assert project.count_solves() == 0


def test_outputs_that_the_settings_no_longer_make_are_removed(project):
    project.count_solves("keep_images=true")
    project.write_files({"study/mine.yaml": TWO_EXPERIMENTS.replace("true", "false")})
    (project.results / "tables/notes.txt").write_text("the user's own")
    project.count_solves()
    names = {path.name.partition(".")[0] for path in project.results.glob("tables/*")}
    assert names == {"trials", "estimates", "first_count", "second_count", "notes"}


def test_a_copied_study_runs_nothing_and_reaches_nothing_outside(project):
    project.count_solves()
    project.write_files({"intruder.py": "open('intruded', 'w')"})
    (victim := project.directory / "victim").write_text("precious")
    for path in project.results.glob("work/specs/*"):
        path.write_text(path.read_text().replace("drawing.count", "intruder.run"))
    for path in project.results.glob("work/receipts/*"):
        receipt = json.loads(path.read_text()) | {"imports": {"intruder.run": ""}}
        path.write_text(json.dumps(receipt | {"files": {"../../victim": ""}}))
    outputs = {"outputs": {"../../victim": {"experiment": None}}}
    (project.results / "checksums.json").write_text(json.dumps(outputs))
    (project.results / "tables/.partial-1").mkdir()
    assert project.count_solves() == 0
    assert victim.read_text() == "precious"
    assert not (project.directory / "intruded").exists()
    assert not (project.results / "tables/.partial-1").exists()
    shutil.rmtree(project.results / "work/solved")
    (project.results / "work/solved").symlink_to(project.directory)
    project.count_solves(status=2)
    assert "is a link" in project.output


def stop_before_job(job_index, index):
    return index == job_index


def damage_file(project, rng):
    path = rng.choice(sorted(path for path in project.results.rglob("*") if path.is_file()))
    content = path.read_bytes()
    path.write_bytes(rng.choice([content[: len(content) // 2], content.replace(b"1", b"2"), b"{}"]))
    if rng.random() < 0.3:
        path.unlink()


@pytest.mark.parametrize("seed", range(4))
def test_any_history_ends_in_the_tables_of_a_fresh_run(seed, project):
    rng = random.Random(seed)
    project.write_files({"study/mine.yaml": TWO_EXPERIMENTS})
    project.count_solves()
    settings = [(), ("experiment=second",), ("solver.lam=[0.002,0.008]",), ("batch_seconds=0.01",)]
    for _ in range(4):
        for _ in range(rng.randrange(8)):
            damage_file(project, rng)
        if rng.random() < 0.3:
            project.write_image("c.png", rng.choice(["coins", "coffee"]))
        edit = partial(edit_before_job, rng.randrange(3), f"FACTOR = {rng.randrange(1, 4)}")
        hook = rng.choice([None, edit, partial(stop_before_job, rng.randrange(4))])
        project.count_solves(*rng.choice(settings), hook=hook, status=None)
    for _ in range(8):
        damage_file(project, rng)
    project.count_solves()
    project.count_solves("name=fresh")
    project.assert_same_as("fresh")
    fresh = project.results.with_name("fresh")
    names = sorted(path.name for path in fresh.glob("tables/*"))
    assert sorted(path.name for path in project.results.glob("tables/*")) == names
    for name in (name for name in names if not name.endswith(".parquet")):
        assert (project.results / "tables" / name).read_text() == (
            fresh / "tables" / name
        ).read_text()
    stored, expected = (project.read_table("images", name)["pixels"] for name in ("mine", "fresh"))
    assert all((a == b).all() for a, b in zip(stored, expected, strict=True))
