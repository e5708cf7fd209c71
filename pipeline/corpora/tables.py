"""CSV, TSV, JSON Lines and xlsx files as rows of text under a header."""

import csv
import io
import json
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.cells import fold

SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx")
MAX_BYTES = 1024**3
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000

_HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
_FORMULA = re.compile(r"'*[-+=@]")

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


@dataclass(frozen=True)
class Table:
    """Every row has at least a cell per column, with no space around it. No row is blank."""

    path: Path
    header: list[str]  # folded
    rows: list[Row]
    decimal_comma: bool = False  # whether 1,250 is one and a quarter

    def pointed(self, cell: str) -> str:
        """Give a number a decimal point, where the table's separator shows what its comma is."""
        if self.decimal_comma and "," in cell and _DECIMAL_COMMA.fullmatch(cell):
            return cell.replace(",", ".")
        return cell


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a file that a user saved as Unicode, or in the code page that they name."""
    _check_size(path, path.stat().st_size)
    data = path.read_bytes()
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TrimodalError(
            f"{path}, line {line}, is not {encoding or 'Unicode'} text. Save it as UTF-8 (in "
            "Excel: CSV UTF-8), or name its encoding (corpus.encoding or --encoding), such as "
            "cp1252."
        ) from None


def read_table(
    path: Path, known: Collection[str], encoding: str | None = None, header: Sequence[str] = ()
) -> Table:
    """Read a table. Unless given, its header is the early row with most `known` (folded) names."""
    suffix, delimiter = path.suffix.lower(), ""
    if suffix in (".xls", ".ods", ".numbers", ".parquet"):
        raise TrimodalError(f"{path} is a {suffix} file. Save it as .xlsx or .csv.")
    if suffix in (".xlsx", ".xlsm"):
        rows = _sheet_rows(path, known)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        rows = _json_rows(path, read_text(path, encoding))
    else:
        text = read_text(path, encoding)
        delimiter = _delimiter(text, known)
        rows = _delimited_rows(path, text, delimiter)
    filled = _filled(path, rows)
    top = list(islice(filled, _HEADER_WITHIN))
    if not top:
        raise TrimodalError(f"{path} is empty")
    if header:
        top.insert(0, (0, list(header)))
    first = max(range(len(top)), key=lambda index: _likeness(top[index][1], known))
    names = [fold(cell) for cell in top[first][1]]
    body = [
        (line, cells if len(cells) >= len(names) else cells + [""] * (len(names) - len(cells)))
        for line, cells in chain(top[first + 1 :], filled)
        if cells != top[first][1]  # tables that were joined end to end repeat their header
    ]
    return Table(path, names, body, decimal_comma=delimiter == ";")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. `read_table` takes the mark off."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TrimodalError(f"{path} holds {size:,} bytes, and the limit is {MAX_BYTES:,}")


def _likeness(cells: Iterable[str], known: Collection[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 200}.intersection(known))


def _filled(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    for count, (line, written) in enumerate(rows):
        if count > MAX_ROWS or len(written) > MAX_COLUMNS:
            raise TrimodalError(
                f"{path} is past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
            )
        cells = [cell.strip() for cell in written]
        joined = "".join(cells)
        if not joined.isascii():
            cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        if "'" in joined:
            cells = [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in cells]
        if joined:
            yield line, cells


def _delimiter(text: str, known: Collection[str]) -> str:
    """The separator that cuts an early line into the most known names."""
    lines = text[:100_000].replace('"', "").splitlines()[:_HEADER_WITHIN] or [""]
    return max(
        _DELIMITERS,
        key=lambda mark: max(
            (_likeness(line.split(mark), known), line.count(mark)) for line in lines
        ),
    )


def _delimited_rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    if delimiter == "\t" and len({line.count("\t") for line in text.split("\n") if line}) == 1:
        # Most programs that write tabs quote nothing, so a quote at a cell's start is only text.
        for line, written in enumerate(text.split("\n"), 1):
            yield line, [_unquoted(cell) for cell in written.split("\t")]
        return
    csv.field_size_limit(MAX_BYTES)
    # Strict, or a quote that never closes would swallow the clips below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TrimodalError(
            f"{path}, line {line}: a cell starts with a quote and does not end with one "
            f'({error}). Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None


def _unquoted(cell: str) -> str:
    whole = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if whole else cell


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    records: list[tuple[int, dict[str, object]]] = []
    for line, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        try:
            record = json.loads(written, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise TrimodalError(f"{path}, line {line}: JSON Lines has one whole {{...}} per line")
        records.append((line, {fold(key): value for key, value in record.items()}))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    yield 0, header
    for line, record in records:
        yield line, [_cell(record.get(key)) for key in header]


def _sheet_rows(path: Path, known: Collection[str]) -> Iterator[Row]:
    """The rows of the sheet that looks most like the table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            likeness = []
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record a wrong size
                top = islice(sheet.values, _HEADER_WITHIN)
                likeness.append(max((_likeness(map(_cell, row), known) for row in top), default=0))
            for line, row in enumerate(sheets[likeness.index(max(likeness))].values, 1):
                yield line, [_cell(value) for value in row]
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise TrimodalError(f"{path} is not a whole Excel workbook: {error}") from None


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(str, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
