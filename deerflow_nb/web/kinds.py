"""What a download is, and what to call it on disk."""

import re
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

Kind = Literal["page", "text", "document", "data", "other"]

_OFFICE = "application/vnd.openxmlformats-officedocument."
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    f"{_OFFICE}wordprocessingml.document": ".docx",
    f"{_OFFICE}presentationml.presentation": ".pptx",
    f"{_OFFICE}spreadsheetml.sheet": ".xlsx",
    "application/vnd.ms-excel": ".xls",
    "text/csv": ".csv",
    "application/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "application/vnd.apache.parquet": ".parquet",
    "application/xml": ".xml",
    "text/xml": ".xml",
    "application/zip": ".zip",
    "application/gzip": ".gz",
    "text/markdown": ".md",
}
_ENDINGS: dict[Kind, str] = {
    "page": ".html .htm",
    "text": ".txt .md .rst .xml",
    "document": ".pdf .docx .pptx",
    "data": ".csv .tsv .xlsx .xls .ods .json .jsonl .ndjson .geojson .parquet .feather .sqlite .db"
    " .zip .gz .bz2 .xz .zst",
}
_KINDS = {suffix: kind for kind, suffixes in _ENDINGS.items() for suffix in suffixes.split()}
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)\b", re.I)


def identify(url: str, content_type: str, body: bytes, suggested_name: str = "") -> tuple[Kind, str]:
    """The kind, and a file name with no folder, no leading dot and a suffix that fits."""
    address = urlsplit(url)
    path = (suggested_name or unquote(address.path)).replace("\\", "/")
    name = PurePosixPath(re.sub(r"[^\w.-]+", "_", PurePosixPath(path).name).strip("._-"))
    own = name.suffix.lower()
    suffix = _suffix(own, content_type.partition(";")[0].strip().lower(), body)
    stem = name.stem if own in _KINDS or own == suffix else name.name
    stem = stem or re.sub(r"\W+", "_", address.hostname or "download")
    return _KINDS.get(suffix, "other"), stem[-60:].lstrip(".-") + suffix


def _suffix(own: str, media_type: str, body: bytes) -> str:
    """The content outranks the name, since `data.csv` may be a sign-in page. Declared types are often vague."""
    if body[:1024].lstrip().startswith(b"%PDF-"):
        return ".pdf"
    if _HTML.match(body):
        return ".html"
    declared = _SUFFIXES.get(media_type, "")
    if own in _KINDS and not (declared == ".html" and b"<" in body[:1024]):
        return own
    if declared:
        return declared
    if media_type.startswith("text/"):
        return ".txt"
    return own if own in (".png", ".jpg", ".jpeg", ".gif", ".webp") else ".bin"
