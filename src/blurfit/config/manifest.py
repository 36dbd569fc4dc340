"""Reading the CSV file that lists a dataset's observed, truth and kernel files."""

import csv
import io
import re
from pathlib import Path
from typing import Any, NamedTuple

from blurfit.config.keys import SettingError

FILE_COLUMNS = ("observed", "truth", "kernel")
# The first line with a cell `observed`. A spreadsheet may have title rows above it.
HEADER = re.compile(r"""^(?:.*[,;\t|])?[ "]*observed[ "]*(?:[,;\t|].*)?$""", re.I | re.M)
NUMBER = re.compile(r"-?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?")


class ManifestRow(NamedTuple):
    name: str  # of the observed file, as the manifest gives it
    observed: Path
    truth: Path
    kernel: Path | None
    labels: dict[str, Any]


def read_manifest(path: Path) -> list[ManifestRow]:
    """Return the rows, with paths relative to the manifest resolved, or raise a SettingError."""
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise SettingError(f"dataset: cannot read {path}; save it as CSV UTF-8: {error}") from None
    if not (header := HEADER.search(text)):
        raise SettingError(f"dataset: {path} needs a header with the columns observed and truth")
    delimiter = max(",;\t|", key=header[0].count)
    reader = csv.reader(
        io.StringIO(text[header.start() :]), delimiter=delimiter, skipinitialspace=True
    )
    names = [n.lower() if n.lower() in FILE_COLUMNS else n for n in map(str.strip, next(reader))]
    if "truth" not in names or len(set(filter(None, names))) < len([*filter(None, names)]):
        raise SettingError(f"dataset: {path} needs distinct columns, with truth; got {names}")
    rows = []
    for cells in ([cell.strip() for cell in line] for line in reader):
        where = f"dataset: {path}, line {text.count('\n', 0, header.start()) + reader.line_num}"
        if any(cells[len(names) :]):
            raise SettingError(f"{where} has more cells than the header: {cells}")
        if any(cells):
            rows.append(_parse_row(dict(zip(names, cells, strict=False)), path.parent, where))
    if not rows:
        raise SettingError(f"dataset: {path} lists no images")
    for name in set(names) - {"", *FILE_COLUMNS}:
        _convert_numbers([row.labels for row in rows], name, delimiter)
    return rows


def _parse_row(cells: dict[str, str], directory: Path, where: str) -> ManifestRow:
    def find_file(column: str) -> Path:
        file = directory / Path(cells.get(column, "").replace("\\", "/")).expanduser()
        if not file.is_file():
            raise SettingError(
                f"{where}: the {column} file {cells.get(column, '')!r} does not exist"
            )
        return file

    observed, truth = find_file("observed"), find_file("truth")
    kernel = find_file("kernel") if cells.get("kernel") else None
    name = observed.name if Path(cells["observed"]).is_absolute() else cells["observed"]
    labels = {k: cell for k, cell in cells.items() if k and cell and k not in FILE_COLUMNS}
    return ManifestRow(name.replace("\\", "/"), observed, truth, kernel, labels)


def _convert_numbers(labels: list[dict[str, Any]], name: str, delimiter: str) -> None:
    """Make a column numeric, unless that would merge two labels, such as 1.1 and 1.10."""
    texts = {row[name] for row in labels if name in row}
    if all(NUMBER.fullmatch(text) and not (delimiter == "," and "," in text) for text in texts):
        numbers = {
            t: int(t) if t.lstrip("-").isdigit() else float(t.replace(",", ".")) for t in texts
        }
        if len(set(numbers.values())) == len(texts):
            for row in labels:
                row |= {name: numbers[row[name]]} if name in row else {}
