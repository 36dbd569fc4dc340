"""Provenance, and the commands on a finished study."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import tifffile

from blurfit import load_study, psf
from blurfit.pipeline.archive import check_outputs, unpack_study
from blurfit.pipeline.comparison import compare_provenance, compare_tables
from blurfit.pipeline.fingerprint import hash_file
from tests.pipeline.project import PLUG_IN
from tests.support import run_blurfit


@pytest.fixture
def finished(project):
    tifffile.imwrite(kernel := project.directory / "kernel.tif", psf.gaussian(2.0))
    paths = f"image={project.directory / 'images'}", "blur=measured", f"blur.file={kernel}"
    project.count_solves(*paths, "refit=true", "seed=null")
    return project


def test_provenance_is_complete_and_holds_no_path(finished):
    study = load_study(finished.results)
    provenance = study.provenance
    assert provenance["plugins"]["plug_in.py"]["source"] == PLUG_IN
    assert set(provenance["plugins"]) == {"plug_in.py", "helper.py", "drawing.py"}
    assert hash_file(finished.directory / "images/c.png") in provenance["inputs"].values()
    assert provenance["python"] == sys.version.split()[0]
    criterion = provenance["experiments"]["mine"]["methods"]["holdout"]["criterion"]
    assert criterion["values"]["holdout_fraction"] == 0.2
    texts = [json.dumps(provenance), *(t.to_csv() + str(t.attrs) for t in study.tables.values())]
    assert not any(path in text for text in texts for path in (str(finished.directory), sys.prefix))


def test_an_archive_reproduces_the_tables_without_the_project(finished, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    run_blurfit(elsewhere, "archive", finished.results, "-o", "study.zip")
    assert "exists" in run_blurfit(
        elsewhere, "archive", finished.results, "-o", "study.zip", status=1
    )
    shutil.rmtree(finished.directory)
    assert "no plug-in was run" in run_blurfit(elsewhere, "verify", "study.zip")
    assert "3 tables match" in run_blurfit(elsewhere, "verify", "study.zip", "--recompute")
    assert len(load_study(elsewhere / "study.zip").trials) == 6
    with (
        zipfile.ZipFile(elsewhere / "study.zip") as good,
        zipfile.ZipFile(elsewhere / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, good.read(name) + b" " * name.endswith("c.png"))
    assert "c.png does not match" in run_blurfit(elsewhere, "verify", "bad.zip", status=1)


def test_recomputing_finds_a_result_that_does_not_reproduce(project):
    plug_in = PLUG_IN.replace("200 * FACTOR", "(400 if Path('solves.log').samefile(LOG) else 200)")
    log = project.directory / "solves.log"
    project.write_files({"plug_in.py": f"LOG = {str(log)!r}\n{plug_in}"})
    project.count_solves()
    output = run_blurfit(project.directory, "verify", project.results, "--recompute", status=1)
    assert "trials: score differs in 6 of 6 rows" in output


def test_verification_names_each_changed_file(finished, tmp_path):
    assert check_outputs(finished.results) == []
    (finished.results / "tables/count.csv").write_text("edited")
    (finished.results / "tables/count.md").unlink()
    assert check_outputs(finished.results) == [
        "tables/count.csv does not match its checksum",
        "tables/count.md is missing",
    ]
    finished.write_image("c.png", "coffee")
    with pytest.raises(ValueError, match=r"c\.png is missing, or has changed"):
        unpack_study(finished.results, tmp_path / "unpacked")


def test_provenance_cannot_name_a_file_outside_the_study(finished, tmp_path):
    path = finished.results / "provenance.json"
    path.write_text(path.read_text().replace('"helper.py"', '"../../helper.py"'))
    with pytest.raises(ValueError, match="outside the study"):
        unpack_study(finished.results, tmp_path / "unpacked")


def test_a_comparison_shows_the_cause_and_the_effect(project):
    project.count_solves()
    project.write_files({"helper.py": "FACTOR = 2"})
    project.count_solves("name=other", "solver.lam=[0.001,0.002,0.004,0.008]")
    first, second = load_study(project.results), load_study(project.results.with_name("other"))
    assert not [
        *compare_provenance(first.provenance, first.provenance),
        *compare_tables(first, first),
    ]
    keys = {line.split(":")[0] for line in compare_provenance(first.provenance, second.provenance)}
    assert keys >= {"plugins.helper.py.sha256", "experiments.mine.set.solver.lam"}
    output = run_blurfit(project.directory, "compare", "results/mine", "results/other")
    assert "trials: 2 rows only in the second" in output
    assert "trials: score differs in 6 of 6 rows" in output


def test_a_released_study_loads():
    study = load_study(Path(__file__).parents[1] / "released/format2/study")
    assert (len(study.trials), len(study.estimates), study.provenance["study"]) == (4, 2, "custom")
