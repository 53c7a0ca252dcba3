"""Tables as people save them: CSV from any spreadsheet, or Parquet. Every cell is read as text."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike, atomic_path

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 50
LONGEST_LINE = 100_000
BLANKS = " \t\r\n\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}"
PARQUET_SUFFIXES = (".parquet", ".pq")
LABELS = {"real": 0, "fake": 1, "0": 0, "1": 1, "0.0": 0, "1.0": 1}
# A spreadsheet runs a cell that starts so. Written with a leading apostrophe it stays text.
FORMULA = r"'*[=+\-@]"
NUMBER = r"^[+-]?[0-9.]+([eE][+-]?[0-9]+)?$"


def read_table(path: PathLike, required: Sequence[str] = ()) -> pd.DataFrame:
    """Text columns with lower-case names, without blank rows. The index is the row's number in the file."""
    path = Path(path)
    if not path.is_file():
        raise EvenfaceError(f"{path} is a folder, not a table." if path.is_dir() else f"{path} does not exist.")
    with path.open("rb") as file:
        start = file.read(4)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise EvenfaceError(f'{path} is a workbook or a zip archive. Save it as "CSV UTF-8", or unpack it.')
    try:
        header_row, table = (0, _read_parquet(path)) if start == b"PAR1" else _read_csv(path, required)
    except UnicodeDecodeError:
        raise EvenfaceError(f'{path} is not UTF-8 text. Save the table as "CSV UTF-8".') from None
    except (pa.ArrowException, csv.Error) as error:
        raise EvenfaceError(f"{path} can't be read as a table: {error}") from None

    columns: dict[str, pa.ChunkedArray] = {}
    for position, (given, cells) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
        cells, name = _clean(cells), _column_name(given)
        if name in columns:
            raise EvenfaceError(f"{path} has two columns named {name!r}. Rename or remove one.")
        if name or pc.any(pc.not_equal(cells, "")).as_py():
            columns[name or f"column {position}"] = cells
    if missing := [name for name in required if name not in columns]:
        raise EvenfaceError(
            f"{path} has no {' or '.join(map(repr, missing))} column. "
            f"Its columns are: {', '.join(columns)[:300] or 'none'}."
        )
    frame = pa.table(columns).to_pandas()
    frame.index += header_row + 1
    filled = (frame != "").any(axis=1)
    return frame if filled.all() else frame[filled]


def parse_labels(labels: pd.Series, where: PathLike = "The table") -> pd.Series:
    """`real` or 0 as 0, and `fake` or 1 as 1."""
    parsed = labels.astype(str).str.strip().str.lower().map(LABELS)
    if (wrong := parsed.isna()).any():
        raise EvenfaceError(
            f"{where}, row {wrong.idxmax()}: the label {labels[wrong].iloc[0]!r} is not real, fake, 0 or 1 (1 is fake)."
        )
    return parsed.astype("int64")


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write Parquet or CSV, by the suffix, in one step."""
    with atomic_path(path) as temporary:
        if temporary.suffix.lower() in PARQUET_SUFFIXES:
            frame.to_parquet(temporary, index=False)
        else:
            safe = frame.rename(columns=dict(zip(frame, _as_text(frame.columns.to_series()), strict=True)))
            safe.apply(_as_text).to_csv(temporary, index=False, lineterminator="\n")


def _as_text(cells: pd.Series) -> pd.Series:
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells
    text = cells.astype("string")
    risky = text.str.match(FORMULA, na=False) & ~text.str.match(NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else cells


def _clean(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim(cells.fill_null(""), BLANKS)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
    return cells


def _column_name(given: str) -> str:
    return " ".join(re.sub(f"^'({FORMULA})", r"\1", given).lower().split())


def _read_parquet(path: Path) -> pa.Table:
    from pyarrow import parquet

    table = parquet.read_table(path)
    kept = [f.name for f in table.schema if not pa.types.is_nested(f.type) and not f.name.startswith("__index")]
    return pa.table([table[name].cast(pa.large_string()) for name in kept], names=kept)


def _read_csv(path: Path, required: Sequence[str]) -> tuple[int, pa.Table]:
    """The header's row number, and the rows below it."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(iter(partial(file.readline, LONGEST_LINE), ""), HEADER_SEARCH_LINES))
    if not "".join(head).strip():
        raise EvenfaceError(f"{path} is empty.")
    header_row, delimiter, names = _find_header(head, required)
    numbered = [str(position) for position in range(len(names))]
    with suppress(pa.ArrowInvalid):
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(column_names=numbered, skip_rows=header_row),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.large_string())),
        )
        if not any(pc.any(pc.match_substring_regex(cells, '["\n]')).as_py() for cells in table.columns):
            return header_row, table.rename_columns(names)
    # Arrow is ten times as fast, but takes no short rows, and reads on past a stray quotation mark.
    rows = list(_even_rows(path, header_row, delimiter, len(names)))
    columns = [pa.array([row[position] for row in rows], pa.large_string()) for position in range(len(names))]
    return header_row, pa.table(columns, names=names)


def _even_rows(path: Path, header_row: int, delimiter: str, width: int) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = (line.rstrip("\r\n").rstrip(" ") + "\n" for line in islice(file, header_row, None))
        number = header_row
        try:
            for number, row in enumerate(
                csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), header_row + 1
            ):
                if "".join(row[width:]).strip():
                    raise EvenfaceError(
                        f"{path}, row {number}: there are {len(row)} cells for {width} columns. "
                        f"Put a cell that holds {delimiter!r} in double quotes."
                    )
                yield row + [""] * (width - len(row))
        except csv.Error as error:
            raise EvenfaceError(f"{path}, row {number + 1}: a quotation mark is misplaced ({error}).") from None


def _find_header(lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that names the most required columns or, if none does, that has the most cells."""
    candidates = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        for number, line in enumerate(lines, 1)
        for delimiter in DELIMITERS
    ]

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int]:
        names = [_column_name(cell) for cell in candidate[2] if cell.strip()]
        found = len(set(required) & set(names))
        return found, 0 if found == len(required) > 1 else len(names)

    return max(candidates, key=merit)
