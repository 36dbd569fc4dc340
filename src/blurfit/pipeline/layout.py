"""The names of a study's files."""

from pathlib import Path

SUFFIXES = {
    "figures": (".pdf", ".png", ".tex", ".txt"),
    "tables": (".parquet", ".csv", ".md", ".tex", ".float.tex"),
}


PROVENANCE_NAME, CHECKSUMS_NAME = "provenance.json", "checksums.json"


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.work = root / "work"
        self.store = root / "store"
        self.provenance = root / PROVENANCE_NAME
        self.report = root / "report.html"
        self.input_paths = self.work / "inputs.json"
        self.reported_provenance = self.work / PROVENANCE_NAME  # Snakemake deletes a rule's outputs

    def get_name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def locate_progress(self, job: str) -> Path:
        return self.work / "progress" / f"{job}.txt"

    def locate_spec(self, job: str) -> Path:
        return self.work / "specs" / f"{job}.json"

    def locate_scenes(self, job: str) -> Path:
        return self.work / "scenes" / f"{job}.npz"

    def locate_output(self, job: str) -> Path:
        return self.work / "solved" / f"{job}.json"

    def locate_receipt(self, job: str) -> Path:
        return self.work / "receipts" / f"{job}.json"

    def locate_caption(self, kind: str, name: str) -> Path:
        return self.work / "captions" / f"{kind}-{name}.rst"

    def locate_table(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.parquet"

    def locate_product(self, kind: str, name: str) -> list[Path]:
        return [self.root / kind / f"{name}{suffix}" for suffix in SUFFIXES[kind]]
