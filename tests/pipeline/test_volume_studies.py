import pandas as pd
import yaml

from blurfit.config.keys import ROOT
from tests.support import run_blurfit


def test_the_microscopy_study_runs_on_a_small_specimen(tmp_path):
    (tmp_path / "beads_0.specimen").write_text("{kind: beads, seed: 1, shape: [30, 112, 112]}")
    (tmp_path / "study").mkdir()
    study = yaml.safe_load((ROOT / "config/study/microscopy.yaml").read_text(encoding="utf-8"))
    experiment = study["experiments"]["microscopy"]
    experiment["sweep"] = {"method": experiment["sweep"]["method"]}
    experiment["set"] |= {"image": "beads_0.specimen", "blur.depth": 15, "keep_images": True}
    (tmp_path / "study/microscopy.yaml").write_text(yaml.safe_dump(study))
    run_blurfit(tmp_path, "run", "study=microscopy", "--config-dir", ".")
    estimates = pd.read_parquet(tmp_path / "results/microscopy/tables/estimates.parquet")
    assert len(estimates) == 3 and (estimates["psnr"] > estimates["input_psnr"] + 3).all()
    assert set(estimates["image_height"]) == {48}
    table = pd.read_csv(tmp_path / "results/microscopy/tables/microscopy.csv").set_index("volumes")
    assert table.loc["all", "aperture_error"] < 5
