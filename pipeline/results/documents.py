"""The JSON and CSV files of results."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from trimodal.features.errors import TrimodalError
from trimodal.features.files import write_text
from trimodal.features.formats import require_format
from trimodal.pipeline.corpora.tables import as_text

T = TypeVar("T")

FORMAT = 1

# Many of MOSEI's ids begin with a minus. Such a name calls nothing, and must stay fit to join on.
_SIGNED_NAME = re.compile(r"[-+][\w$.\[\]/-]*")


def plain(value: Any) -> Any:
    """Make a value fit for JSON: what is not defined becomes null."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: object) -> None:
    """Write a file that people read too."""
    write_text(path, json.dumps(plain(value), indent=2, ensure_ascii=False) + "\n")


def write_versioned(path: Path, document: object) -> None:
    """Write a dataclass, with the version of the format."""
    content = TypeAdapter(type(document)).dump_python(document, mode="json")
    write_json(path, {"format": FORMAT, **content})


def read_versioned(path: Path, kind: type[T]) -> T:
    """Read and check what `write_versioned` wrote."""
    try:
        content = json.loads(path.read_bytes())
        require_format(content["format"], FORMAT, str(path))
        return TypeAdapter(kind).validate_python(content)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise TrimodalError(f"{path} is damaged. Copy or make it again. ({error})") from None


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which no text is a formula to a spreadsheet, and NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return value if _SIGNED_NAME.fullmatch(value) else as_text(value)
    return "" if isinstance(value, float) and math.isnan(value) else value
