"""What must repeat in a file or on stderr, once the parts that never do are set aside."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path

from deerflow_nb.store.blobs import digest_of

MAX_BYTES = 200_000_000  # read into memory, or unpacked, for one comparison
# The same content gives the same bytes in these.
_EXACT = (
    *(".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".parquet", ".feather", ".arrow", ".npy"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".wav"),
)
_PROPERTIES = ("docProps/core.xml", "meta.xml")  # an Office file's author and dates
_WRITER_STAMPS = re.compile(
    rb"<dc:date>[^<]*</dc:date>|\bT_[0-9a-f]{5}|\b(?:view|param)_[0-9a-f]+\b| at 0x[0-9a-f]+"
)
_PDF_STAMPS = re.compile(rb"/(?:Creation|Mod)Date ?\([^)]*\)|/ID\s*\[[^\]]*\]")
_NOISE = re.compile(
    r"^.*:\d+: \w*Warning: .*\n(?:(?:(?:\S.*)?\n){0,12}?  \S.*\n)?"  # with the line of code that it quotes
    r"|^Traceback \(most recent call last\):\n(?:[ \t].*\n)*.*\n"
    r"|^(?:\W*(?i:warn(?:ing)?)\b|\w+Warning: |findfont: |Fontconfig |Matplotlib is building).*\n"
    r"|^.*(?:\r|\d%\||(?:it|B)/s|s/it).*\n",
    re.MULTILINE,
)


def said_on_stderr(text: str) -> str:
    """A warning is given only once in a session, and a progress bar shows the clock."""
    return re.sub(r"\n+", "\n", _NOISE.sub("", text.replace("\r\n", "\n") + "\n")).strip("\n")


def same_file(name: str, before: Path, now: Path) -> bool | None:
    """None when the bytes differ in a format that may do so for the same content."""
    if digest_of(before) == digest_of(now):
        return True
    if name.lower().endswith(_EXACT):
        return False
    if max(before.stat().st_size, now.stat().st_size) > MAX_BYTES:
        return None
    try:
        return _same(name.lower(), before.read_bytes(), now.read_bytes(), depth=2)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        return None


def _same(name: str, before: bytes, now: bytes, depth: int) -> bool | None:
    if before == now or name.endswith(_EXACT):
        return before == now
    if depth and (first := _parts(name, before)) and (second := _parts(name, now)):
        if first.keys() != second.keys():
            return False
        found = {_same(part.lower(), first[part], second[part], depth - 1) for part in first}
        return False if False in found else None if None in found else True
    if name.endswith(".pdf"):  # fonts may be embedded under random names
        return _PDF_STAMPS.sub(b"", before) == _PDF_STAMPS.sub(b"", now) or None
    if b"\0" in before or name.endswith((".pkl", ".pickle", ".ps", ".eps")):
        return None
    if name.endswith((".svg", ".html", ".htm")):
        return _markup(before) == _markup(now)
    return False


def _parts(name: str, content: bytes) -> dict[str, bytes]:
    """Workbooks and other Office files are ZIP archives."""
    if content.startswith(b"\x1f\x8b"):
        with gzip.open(io.BytesIO(content)) as file:
            whole = file.read(MAX_BYTES + 1)
        return {name.removesuffix(".gz"): whole} if len(whole) <= MAX_BYTES else {}
    if not content.startswith(b"PK\x03\x04"):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = [part for part in archive.infolist() if part.filename not in _PROPERTIES]
        # Python inflates the other kinds, and any part read without a size, past what the archive declares.
        plain = all(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts)
        if not plain or sum(part.file_size for part in parts) > MAX_BYTES:
            return {}
        return {part.filename: archive.open(part).read(part.file_size) for part in parts}


def _markup(content: bytes) -> bytes:
    """Plotting libraries give elements random ids, which are numbered here in order."""
    content = _WRITER_STAMPS.sub(b"", content)
    ids = (name for name in re.findall(rb'\bid="([\w-]+)"', content) if re.search(rb"[0-9a-f]{6}", name))
    numbers = {name: b"id%d" % number for number, name in enumerate(dict.fromkeys(ids))}
    return re.sub(rb"""(?<=["'#])[\w-]+""", lambda word: numbers.get(word[0], word[0]), content)
