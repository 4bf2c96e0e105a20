"""What a file is, by its name alone. Light enough for the host to import."""

from pathlib import PurePath
from typing import Literal

Kind = Literal["table", "document", "image"]

COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
DELIMITED = (".csv", ".tsv", ".tab", ".psv")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
FEATHER = (".feather", ".arrow")
SQLITE = (".sqlite", ".sqlite3", ".db")
TABLES = DELIMITED + WORKBOOKS + JSON + PARQUET + FEATHER + SQLITE
HTML = (".html", ".htm", ".xhtml")
TEXT = (".txt", ".md", ".markdown", ".rst")
DOCUMENTS = (".pdf", ".docx", ".pptx", *HTML, *TEXT)
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def suffixes(name: str) -> tuple[str, str]:
    """The format's suffix and the compression's, in lower case. Either may be empty."""
    path = PurePath(name.lower())
    if path.suffix in COMPRESSED:
        return PurePath(path.stem).suffix, path.suffix
    return path.suffix, ""


def kind_of(name: str) -> Kind | None:
    """A zip archive counts as a table only if it is named as one, such as sales.csv.zip."""
    suffix, compression = suffixes(name)
    if suffix in TABLES:
        return "table"
    if compression:
        return None
    return "document" if suffix in DOCUMENTS else "image" if suffix in IMAGES else None
