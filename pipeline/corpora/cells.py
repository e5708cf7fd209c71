"""The values in a table's cells, as people and spreadsheets write them.

A cell that cannot be read raises `ValueError`, whose message starts with the cell.
"""

import math
import os
import re
import unicodedata
from pathlib import Path

from trimodal.features.clip import LONGEST_TEXT, Side
from trimodal.pipeline.corpora.manifest import Split

SEVERAL = re.compile(r"[|;,]")  # between the classes of one clip
TICKS = {"yes": 1.0, "true": 1.0, "x": 1.0, "no": 0.0, "false": 0.0}
_SUMMARIES = ("total", "totals", "sum", "mean", "average", "count")

_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null"])
SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "dev", "devel", "development", "validation"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SIDES: dict[str, Side] = {"left": "left", "right": "right"}
_COMMA_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def fold(cell: str) -> str:
    """The form in which headers, keywords and labels are compared."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def is_missing(cell: str) -> bool:
    """Whether a cell that is not free text says that it has no value."""
    return cell.lower() in _MISSING


def number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, or None for a missing one."""
    if is_missing(cell):
        return None
    if "," in cell and _COMMA_OR_THOUSANDS.fullmatch(cell):
        point, whole = cell.replace(",", "."), cell.replace(",", "")
        raise ValueError(f"{cell!r} could be {point} or {whole}. Write the one that you mean.")
    try:
        value = float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in cell:  # Python would read 1_000
        raise ValueError(f"{cell!r} is not a number. Write it like -1234.5.")
    return value


def intensity(cell: str) -> float | None:
    """How strongly a class is present: a number from 0, or a tick."""
    value = TICKS[fold(cell)] if fold(cell) in TICKS else number(cell)
    if value is not None and value < 0:
        raise ValueError(f"{cell!r} is negative. Write 0 for absent, or nothing for unknown.")
    return value


def is_summary(cell: str) -> bool:
    """Whether a row that starts with this cell sums up those above it."""
    return fold(cell).rstrip(":") in _SUMMARIES


def label_key(cell: str) -> str:
    """The form in which labels are compared: `Sad.` is `sad`, and `1.0` is `1`."""
    try:
        value = number(cell)
    except ValueError:
        value = None
    return fold(cell).removesuffix(".") if value is None else f"{value + 0.0:.15g}"


def seconds(cell: str) -> float | None:
    """A time in seconds, or as on a clock: `1:02:03.5` or `02:03`."""
    if ":" in cell and (clock := _CLOCK.fullmatch(cell)):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return number(cell)


def channel(cell: str) -> int | None:
    """A channel, counted from 0."""
    if fold(cell) in _SIDES:
        return int(fold(cell) == "right")
    value = number(cell)
    if value is not None and (value < 0 or not value.is_integer()):
        raise ValueError(f"{cell!r} is not a channel. Write left, right, or a number from 0.")
    return None if value is None else int(value)


def side(cell: str) -> Side | None:
    """The half of the picture that the speaker is in."""
    if not is_missing(cell) and fold(cell) not in _SIDES:
        raise ValueError(f"{cell!r} is not a side. Write left or right.")
    return _SIDES.get(fold(cell))


def split(cell: str) -> Split | None:
    """A split, by any of its usual names."""
    found = SPLIT_NAMES.get(cell) or SPLIT_NAMES.get(fold(cell))
    if found is None and not is_missing(cell):
        raise ValueError(f"{cell!r} is not a split. Write train, valid or test, or leave it empty.")
    return found


def name(cell: str) -> str:
    """An id of a clip, a speaker or a group."""
    if cell in ("#NAME?", "#REF!", "#VALUE!"):
        raise ValueError(
            f"{cell!r} is what a spreadsheet leaves of a name that starts with - or =. "
            "Import the original table with that column as text."
        )
    return cell


def numeral(cell: str) -> str:
    """A clip's number as its file has it: with its leading zeros, and without pandas's `.0`."""
    return name(cell).removesuffix(".0")


def transcript(cell: str) -> str:
    """Words, of which "NA" and "null" are two. Line breaks and unusual spaces become spaces."""
    if len(cell) > LONGEST_TEXT:
        raise ValueError(
            f"has {len(cell):,} characters, and the limit is {LONGEST_TEXT:,}. "
            "Cut it into utterances."
        )
    return cell if cell.isprintable() else " ".join(cell.replace("\0", " ").split())


def media(cell: str, root: Path) -> Path | None:
    """A local file, which need not exist, by its path from `root`."""
    if is_missing(cell):
        return None
    if "://" in cell and _ADDRESS.match(cell):
        raise ValueError(f"{cell!r} is an address. Download the file, and give its path.")
    if "\0" in cell:
        raise ValueError(f"{cell!r} is not a path.")
    written = os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111
    # macOS names files with accents as separate characters, and copies keep those names.
    forms = [] if cell.isascii() else [written, unicodedata.normalize("NFD", written)]
    found = next((form for form in forms if os.path.exists(root / form)), written)  # noqa: PTH110
    return Path(os.path.normpath(root / found)) if ".." in found else root / found
